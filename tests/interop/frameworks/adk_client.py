"""Asks the agent at $A2A_URL through Google ADK's RemoteA2aAgent, and prints its answer."""

import asyncio
import os
import sys

from google.adk.agents.remote_a2a_agent import AGENT_CARD_WELL_KNOWN_PATH, RemoteA2aAgent
from google.adk.runners import InMemoryRunner


async def main():
    card = os.environ["A2A_URL"] + AGENT_CARD_WELL_KNOWN_PATH
    runner = InMemoryRunner(agent=RemoteA2aAgent(name="remote", agent_card=card))
    for event in await runner.run_debug(sys.argv[1], quiet=True):
        for part in event.content.parts if event.content else []:
            print(part.text)


asyncio.run(main())
