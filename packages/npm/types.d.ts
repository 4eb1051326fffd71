/// <reference lib="esnext.disposable" />

/**
 * Makes an agent that shares nothing with any other, from a script's file or content, or with the
 * built-in behaviours. It lives in the fixture that `$A2A_CONTROL_URL` names, as under
 * `a2a-tck client`, or else in one that starts now and ends with this process.
 */
export function mockAgent(script?: string | URL | object, options?: MockOptions): Promise<MockAgent>;

/** The fixture refused a request, or did not start. The message names the cause and its fix. */
export class MockError extends Error {}

export interface MockOptions {
  /** Legal but unusual ways to behave. `a2a-tck list quirks` names them. */
  quirks?: string[];
  /** Rules to break. `a2a-tck list faults` names them. */
  faults?: string[];
  /** Offer gRPC, though the script does not ask for it. */
  grpc?: boolean;
}

export interface MockAgent extends MockAgentMethods {
  /** The base URL, to give to the client under test. */
  readonly url: string;
  readonly card: string;
  readonly jsonrpc: string | null;
  readonly rest: string | null;
  readonly grpc: string | null;
  /** This agent in the control API. */
  readonly control: string;
}

export interface MockAgentMethods extends AsyncDisposable {
  /** Makes calls go wrong: `{ operation: "SendMessage", status: 503, times: 1 }`. */
  addTrouble(trouble: Trouble | Trouble[]): Promise<void>;
  /** Ends all trouble, that of the script too. */
  clearTrouble(): Promise<void>;
  /** Expires every OAuth token that has been issued so far. */
  expireTokens(): Promise<void>;
  /** Lets the tasks at a gate go on, or one of them, and returns how many did. */
  release(gate: string, taskId?: string): Promise<number>;
  /** The journal, oldest first. */
  requests(filter?: JournalFilter): Promise<JournalRequest[]>;
  /** Deletes the agent, which ends its streams. A second call does nothing. */
  close(): Promise<void>;
}

export type Binding = "jsonrpc" | "rest" | "grpc" | "card";
export type ProtocolVersion = "0.3" | "1.0";
export type OAuthEndpoint = "token" | "metadata";

/** Which calls go wrong, and how. The manual's page on the control API explains each key. */
export interface Trouble {
  operation?: string | string[];
  binding?: Binding | Binding[];
  protocolVersion?: ProtocolVersion;
  caller?: string | string[];
  oauth?: OAuthEndpoint;
  nth?: number;
  times?: number;
  afterEvents?: number;
  delay?: string;
  stall?: boolean;
  error?: string;
  status?: number;
  message?: string;
  body?: string | object;
  headers?: Record<string, string | number>;
  retryAfter?: number;
  cut?: boolean;
  close?: boolean;
  loseReply?: boolean;
  webhooks?: "duplicated" | "late" | "out-of-order" | "contradicting" | "lost";
}

export interface JournalFilter {
  /** Only requests with a greater `sequence`. */
  after?: number;
  binding?: Binding;
  protocolVersion?: ProtocolVersion;
  oauth?: OAuthEndpoint;
  operation?: string;
  caller?: string;
  taskId?: string;
  error?: string;
  rule?: string;
  matched?: boolean;
}

export interface JournalRequest {
  sequence: number;
  /** When it arrived, in RFC 3339. */
  time: string;
  agent: string;
  binding: Binding | null;
  protocolVersion: ProtocolVersion | null;
  operation: string | null;
  oauth: OAuthEndpoint | null;
  method: string;
  path: string;
  query: string;
  /** The names are in lower case. */
  headers: Record<string, string>;
  body?: string;
  bodyBase64?: string;
  /** The request message on any binding, or null if it cannot be read. */
  params: any;
  caller: string | null;
  outcome: Outcome;
  /** What was sent back so far. */
  response: JournalResponse | null;
  /** Each attempt at a webhook that this request registered. */
  webhooks: WebhookAttempt[];
  /** Whether some of the response or of the attempts is left out. */
  truncated: boolean;
}

export interface JournalResponse {
  headers: Record<string, string>;
  body?: string;
  bodyBase64?: string;
  /** The response message on any binding. Null for a stream, or if it cannot be read. */
  result: any;
  events: { afterMs: number; result: any }[];
}

export interface WebhookAttempt {
  time: string;
  url: string;
  /** Which attempt at its delivery it is, from 1. */
  attempt: number;
  headers: Record<string, string>;
  body?: string;
  bodyBase64?: string;
  status: number | null;
  /** Why no answer came. */
  error: string | null;
  durationMs: number | null;
}

export interface Outcome {
  status: number | null;
  error: string | null;
  message: string | null;
  taskId: string | null;
  contextId: string | null;
  state: string | null;
  events: number | null;
  end: "open" | "complete" | "disconnected";
  durationMs: number | null;
  /** Whether a rule took the message. Null if the request never reached the rules. */
  matched: boolean | null;
  /** The rule's name, or else its place in the script, such as `#2`. */
  rule: string | null;
}
