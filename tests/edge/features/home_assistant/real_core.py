"""Runs Home Assistant's own core and MQTT integration, under Home Assistant's Python.

Arguments: a folder, the broker's port and a free port. It keeps its states in `states.json`, makes the service calls
that appear in `call.json`, and adds each call to a phone or a light to `calls.jsonl`. Warnings go to standard error.
"""

import asyncio
import json
import logging
import sys
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, core, core_config, loader
from homeassistant.setup import async_setup_component
from homeassistant.util.yaml import load_yaml


async def main(folder, broker_port, web_port):
    (folder / "configuration.yaml").touch()
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    await core_config.async_process_ha_core_config(hass, {})
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    config = {
        "http": {"server_host": "127.0.0.1", "server_port": web_port},
        "automation": [load_yaml(path) for path in folder.glob("automation-*.yaml")],
    }
    for name in "homeassistant", "http", "mqtt":
        assert await async_setup_component(hass, name, config), name
    await hass.config_entries.async_add(mqtt_entry(broker_port))
    assert await async_setup_component(hass, "automation", config)

    def note(call):
        with (folder / "calls.jsonl").open("a") as file:
            print(json.dumps({"service": call.service, **call.data}), file=file)

    async def set_state(call):
        hass.states.async_set(call.data["entity_id"], call.data["state"])

    for domain, service in ("notify", "mobile_app_my_phone"), ("light", "turn_on"), ("light", "turn_off"):
        hass.services.async_register(domain, service, note)
    hass.services.async_register("test", "set_state", set_state)
    await hass.async_start()
    while True:
        states = {state.entity_id: {"state": state.state, **state.attributes} for state in hass.states.async_all()}
        (folder / "states.new").write_text(json.dumps(states, default=str))
        (folder / "states.new").rename(folder / "states.json")
        if (call := folder / "call.json").exists():
            arguments = json.loads(call.read_text())
            call.unlink()
            await hass.services.async_call(*arguments, blocking=True)
        await asyncio.sleep(0.05)


def mqtt_entry(port):
    return config_entries.ConfigEntry(
        domain="mqtt",
        title="Test",
        source="user",
        data={"broker": "127.0.0.1", "port": port, "protocol": "5"},
        options={},
        version=1,
        minor_version=2,
        unique_id=None,
        discovery_keys={},
        subentries_data=None,
    )


logging.basicConfig(level=logging.WARNING)
asyncio.run(main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])))
