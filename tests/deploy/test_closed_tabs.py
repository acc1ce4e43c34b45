import asyncio
import io

import numpy as np

from benchmarks.classroom import memory, scenarios, servers
from benchmarks.serving import run_async


def table(seed):
    """It takes 5.5 MB once read, of the 13 that uploads may fill."""
    text = io.BytesIO()
    np.savetxt(text, np.random.default_rng(seed).integers(100, 1000, (24_000, 20)), "%d", ",")
    return text.getvalue()


def test_a_class_shares_one_upload_and_its_room_comes_back_when_the_last_tab_closes():
    async def visit(url):
        async with scenarios.seated(url, 1) as (late,):
            async with scenarios.seated(url, 3) as tabs:
                assert [await memory.upload(tab, "a.csv", table(0)) for tab in tabs] == ["shown"] * 3
                assert await memory.upload(late, "b.csv", table(1)) == "refused for want of room"
            async with asyncio.timeout(120):
                while await upload_anew(url) != "shown":
                    await asyncio.sleep(2)

    async def upload_anew(url):
        async with scenarios.seated(url, 1) as (tab,):
            return await memory.upload(tab, "b.csv", table(1))

    with servers.dashboard(**memory.ENVIRONMENT, SGDLAB_CACHE_MB="26") as server:
        run_async(visit(server.url))
        assert "Traceback" not in server.log.read_text()
