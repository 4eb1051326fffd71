"""Asks the agent at $A2A_URL through Microsoft Agent Framework, and prints its answer."""

import asyncio
import os
import sys

import httpx
from a2a.client import A2ACardResolver
from agent_framework.a2a import A2AAgent


async def main():
    async with httpx.AsyncClient() as http:
        card = await A2ACardResolver(http, os.environ["A2A_URL"]).get_agent_card()
    async with A2AAgent(agent_card=card) as agent:
        print((await agent.run(sys.argv[1])).text)


asyncio.run(main())
