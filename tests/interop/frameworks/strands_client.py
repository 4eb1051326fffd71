"""Asks the agent at $A2A_URL through Strands, which speaks A2A 0.3, and prints its answer."""

import os
import sys

from strands.agent.a2a_agent import A2AAgent

print(A2AAgent(os.environ["A2A_URL"])(sys.argv[1]))
