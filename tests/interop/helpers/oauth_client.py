"""Signs in with Authlib, where the card says, and calls the agent through the official SDK.

It runs under `a2a-tck client`, with the script `oauth.yaml`.
"""

import asyncio
import os
import uuid

import httpx
import pytest
from a2a.client import (
    A2ACardResolver,
    AuthInterceptor,
    ClientConfig,
    CredentialService,
    create_client,
)
from a2a.types import a2a_pb2 as pb
from authlib.integrations.httpx_client import AsyncOAuth2Client, OAuthError


class Login(CredentialService):
    def __init__(self, token_url, **client):
        self.token_url = token_url
        self.oauth = AsyncOAuth2Client(trust_env=False, **client)

    async def sign_in(self):
        return await self.oauth.fetch_token(self.token_url, grant_type="client_credentials")

    async def get_credentials(self, security_scheme_name, context):
        return self.oauth.token["access_token"]


async def greeting(card, login):
    http = httpx.AsyncClient(trust_env=False, timeout=60)
    config = ClientConfig(streaming=False, httpx_client=http)
    message = pb.Message(
        message_id=str(uuid.uuid4()), role=pb.ROLE_USER, parts=[pb.Part(text="hi")]
    )
    async with await create_client(card, config, [AuthInterceptor(login)]) as client:
        [reply] = [it async for it in client.send_message(pb.SendMessageRequest(message=message))]
    return reply.message.parts[0].text


async def main():
    async with httpx.AsyncClient(trust_env=False, timeout=60) as http:
        card = await A2ACardResolver(http, os.environ["A2A_URL"]).get_agent_card()
        flow = card.security_schemes["oauth"].oauth2_security_scheme.flows.client_credentials
        discovery = card.security_schemes["oidc"].open_id_connect_security_scheme
        metadata = (await http.get(discovery.open_id_connect_url)).json()
        assert metadata["token_endpoint"] == flow.token_url
        app = {"client_id": "app", "client_secret": "app-secret"}

        for method in metadata["token_endpoint_auth_methods_supported"]:
            login = Login(flow.token_url, token_endpoint_auth_method=method, **app)
            assert (await login.sign_in())["expires_in"] == 600
            assert await greeting(card, login) == "Hello app"

        await http.post(f"{os.environ['A2A_CONTROL_URL']}/agents/default/tokens/expire")
        with pytest.raises(Exception, match="401"):
            await greeting(card, login)
        await login.sign_in()
        assert await greeting(card, login) == "Hello app"

        reader = Login(flow.token_url, scope="read", **app)
        await reader.sign_in()
        with pytest.raises(Exception, match="403"):
            await greeting(card, reader)
        with pytest.raises(OAuthError, match="invalid_scope"):
            await Login(flow.token_url, scope="admin", **app).sign_in()
        with pytest.raises(OAuthError, match="invalid_client"):
            await Login(flow.token_url, client_id="app", client_secret="wrong").sign_in()


asyncio.run(main())
