import asyncio

from piton.engine.model import batching


async def test_deltas_that_come_within_a_batch_are_passed_on_together_and_in_order(monkeypatch):
    monkeypatch.setattr(batching, "START_SECONDS", 0)
    monkeypatch.setattr(batching, "BATCH_SECONDS", 0.2)
    arrived = asyncio.Queue()
    for number in range(6):
        asyncio.get_running_loop().call_later(0.01 * number, arrived.put_nowait, number)

    async def deltas():
        for _ in range(6):
            yield {"type": "content_block_delta", "number": await arrived.get()}

    passed = [(event["number"], arrived.qsize()) async for event in batching.in_batches(deltas())]
    assert passed[2:] == [(2, 3), (3, 2), (4, 1), (5, 0)]
