"""Drives `hardwon mcp` with the official client, and prints all that it was told."""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main(program, calls, options):
    server = StdioServerParameters(
        command=program, args=["mcp", *options], env=dict(os.environ)
    )
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        answers = [[tool.name for tool in (await session.list_tools()).tools]]
        for name, arguments in json.loads(calls):
            result = await session.call_tool(name, arguments)
            answers.append(json.loads(result.content[0].text))
    print(json.dumps(answers))


asyncio.run(main(sys.argv[1], sys.argv[2], sys.argv[3:]))
