"""A broker in pure Python, so that the demo needs nothing but pip. It is not fit for more than loopback."""

import asyncio
import logging
import threading

from amqtt.broker import Broker

from stillwatch_host.addresses import LOOPBACK, Address


def start_loopback_broker() -> str:
    """Returns its URL. It runs until the process ends."""
    with Address(LOOPBACK, 0).listen("--listen") as probe:
        address = Address(*probe.getsockname())
    config = {
        "listeners": {"default": {"type": "tcp", "bind": str(address)}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)  # it warns at every ordinary disconnection
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="broker", daemon=True).start()
    asyncio.run_coroutine_threadsafe(Broker(config, loop).start(), loop).result()
    return f"mqtt://{address}"
