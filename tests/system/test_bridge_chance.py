"""Under a seeded mix of faults, each request gets one answer and no call runs twice."""

import random
from collections import Counter

import pytest

from bridging import OldPeer, Peer, greeted, rpc, serving


def plain(peer, request):
    request.reply(200, peer.result_for(request))


def twice(peer, request):
    request.stream(peer.result_for(request), peer.result_for(request))


def resumable(peer, request):
    request.stream(f"id: {request.message['id']}\nretry: 1\ndata:\n\n")


def restart(peer, request):
    peer.sessions.clear()
    peer.drop_connections()


def forget(peer, request):
    peer.sessions.clear()
    plain(peer, request)


def hang_up(peer, request):
    request.hang_up()


def outage(peer, request):
    request.reply(502, b"bad gateway")


def on_stream(peer, request):
    request.reply(202)
    peer.streams[request.path].emit(peer.result_for(request))


REPLIES = {
    Peer: [plain] * 8 + [twice, resumable, resumable, restart, forget, hang_up, outage],
    OldPeer: [on_stream] * 12 + [restart, hang_up, outage],
}


def script_faults(peer, replies, ran):
    def call(request):
        if (request.headers["Mcp-Session-Id"] or request.path) not in peer.sessions:
            return request.reply(404)
        ran.append(request.message["id"])
        replies[request.message["params"]["name"]](peer, request)

    def get(request):
        last = request.headers["Last-Event-ID"]
        request.stream(rpc(id=int(last), result={})) if last else peer.usual(request)

    peer.scripts = {"tools/call": call, "GET": get}


@pytest.mark.parametrize("kind", REPLIES)
@pytest.mark.parametrize("seed", range(3))
def test_one_answer_each_and_no_call_twice(world, kind, seed):
    chance = random.Random(seed)
    ran, succeeded = [], []
    with serving(kind) as peer:
        script_faults(peer, {reply.__name__: reply for reply in REPLIES[kind]}, ran)
        client = greeted(world, peer.entry)
        for _ in range(25):
            replies = chance.choices(REPLIES[kind], k=chance.randint(1, 6))
            numbers = [client.begin("tools/call", name=reply.__name__) for reply in replies]
            succeeded += [number for number in numbers if "result" in client.answer(number)]
        assert client.close()[0] == []
    assert max(Counter(ran).values()) == 1
    assert set(succeeded) <= set(ran)
    assert len(succeeded) > 10
