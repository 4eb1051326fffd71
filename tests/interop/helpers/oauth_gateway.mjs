// A real authorization server, and a gateway that lets only its live tokens through to the fixture.
//
// It prints its two URLs, reads the fixture's URL, and then prints each token that it issues.
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { createInterface } from "node:readline";
import Provider from "oidc-provider";

const LIFETIME_S = 4;
const FIXTURE_TOKENS = { main: "itk-valid-token", outsider: "tck-outsider-token" };

async function listen() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return [server, `http://127.0.0.1:${server.address().port}`];
}

// The provider prints notices, and standard output is for the test.
console.info = console.error;
const print = (value) => console.log(JSON.stringify(value));

const [authorizationServer, issuer] = await listen();
const [gateway, url] = await listen();
const provider = new Provider(issuer, {
  clients: ["main", "outsider", "forbidden"].map((id) => ({
    client_id: id,
    client_secret: `${id}: a+secret/100%`,
    grant_types: ["client_credentials"],
    redirect_uris: [],
    response_types: [],
  })),
  features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false } },
  scopes: ["openid", "a2a"],
  ttl: { ClientCredentials: LIFETIME_S },
  clockTolerance: 0,
});
provider.on("grant.success", ({ oidc, body }) => {
  print({ client: oidc.client.clientId, token: body.access_token });
});
authorizationServer.on("request", provider.callback());
print({ issuer, url });

const [fixture] = await once(createInterface(process.stdin), "line");
gateway.on("request", async (request, response) => {
  const headers = { ...request.headers };
  if (!request.url.startsWith("/.well-known/")) {
    const sent = headers.authorization?.replace(/^Bearer /, "");
    const token = sent && (await provider.ClientCredentials.find(sent));
    if (!token || !token.scopes.has("a2a")) {
      const [status, error] = token ? [403, "insufficient_scope"] : [401, "invalid_token"];
      response.writeHead(status, { "www-authenticate": `Bearer error="${error}"` }).end();
      return;
    }
    headers.authorization = `Bearer ${FIXTURE_TOKENS[token.clientId]}`;
  }
  const upstream = forward(fixture + request.url, { method: request.method, headers }, (reply) => {
    reply.pipe(response.writeHead(reply.statusCode, reply.headers));
  });
  upstream.on("error", () => response.destroy());
  response.on("close", () => upstream.destroy());
  request.pipe(upstream);
});
