-- The script of wrk. Its arguments: a method, a body, the mark in it to replace, and an id prefix.
wrk.headers["A2A-Version"] = "1.0"
wrk.headers["Content-Type"] = "application/json"

local before, after
local sent = 0

function init(args)
  local method, body, mark, prefix = args[1], args[2], args[3], args[4]
  -- Ids have one length, so that the request is formatted only once.
  local whole = wrk.format(method, nil, nil, body ~= "" and body:gsub(mark, prefix .. "#########") or nil)
  before, after = whole:match("^(.*)#########(.*)$")
  before = before or whole
end

function request()
  sent = sent + 1
  return after and before .. string.format("%09d", sent) .. after or before
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format("[%d, %d, %d]", summary.requests, summary.duration, failed))
end
