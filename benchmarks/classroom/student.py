"""A student without a browser: speaks both of the page's protocols, and so costs the shared cores little."""

import asyncio
import json
from typing import Any, Self
from urllib.parse import urljoin

import requests
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

PATIENCE = 120  # seconds for one answer, a wait in line included


class PageError(Exception):
    """The page showed an error."""


class Student:
    """`async with Student(url) as student: await student.open("tune", "seed=3")`"""

    def __init__(self, url: str) -> None:
        self.url = url
        self.elements: list[Any] = []  # what the last run of the page drew
        self.runs = 0  # of the page
        self.frame: dict[str, Any] = {}  # the last that the page or the fast channel sent
        self._live: dict[str, Any] = {}
        self._around = self._channel = None
        self._page = self._query = self._page_hash = self._session = ""
        self._http = requests.Session()
        self._http.trust_env = False

    async def __aenter__(self) -> Self:
        for path in ("/", "/_stcore/health"):  # the seat, then the token that uploads need
            (await asyncio.to_thread(self._http.get, self.url + path, timeout=PATIENCE)).raise_for_status()
        await self._connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._http.close()
        self.vanish()

    def vanish(self) -> None:
        for socket in filter(None, (self._socket, self._channel)):
            socket.transport.abort()
        self._channel = None

    async def reconnect(self) -> None:
        """Lose the network for a moment, and pick the page up again."""
        self.vanish()
        await asyncio.sleep(0.5)
        await self._connect()
        await self.rerun()

    async def open(self, page: str = "", query: str = "") -> None:
        """With no query, the settings come along from the last page."""
        self._page, self._query, self._page_hash = page, query, ""
        await self.rerun()

    def drawn(self, kind: str) -> list[Any]:
        return [getattr(element, kind) for element in self.elements if element.HasField(kind)]

    def slider(self, name: str) -> Any:
        (slider,) = (slider for slider in self.drawn("slider") if _name(slider) == name)
        return slider

    async def drag(self, slider: Any, value: float) -> bool:
        """Hold a slider at `value`. Returns whether the fast channel drew it."""
        answer = await self._ask(slider, value) if _name(slider) in self._live.get("sliders", ()) else {}
        self.frame = answer.get("frame", {})
        return bool(self.frame)

    async def release(self, slider: Any, value: float) -> None:
        """After `drag`. As in static/live.js, the page runs again only if the frame left something to redraw."""
        enough = self._live.get("quiet") and self._around and self.frame.get("around") == self._around
        if not (enough and await self._ask(slider, value, release=self._live["run"])):
            await self.rerun({"id": slider.id, "double_array_value": {"data": [value]}})

    async def slide(self, slider: Any, value: float) -> None:
        """One move, as by a key or a click."""
        await self.drag(slider, value)
        await self.release(slider, value)

    async def upload(self, name: str, content: bytes) -> None:
        uploader = self.drawn("file_uploader")[0]
        await self._send(file_urls_request={"request_id": name, "file_names": [name], "session_id": self._session})
        async with asyncio.timeout(PATIENCE):
            while not (message := await self._receive()).HasField("file_urls_response"):
                pass
        (urls,) = message.file_urls_response.file_urls
        address = urljoin(self.url + "/", urls.upload_url.lstrip("/"))
        options: dict[str, Any] = {"files": {"file": (name, content)}, "headers": {"X-Xsrftoken": self._token}}
        (await asyncio.to_thread(self._http.put, address, timeout=PATIENCE, **options)).raise_for_status()
        file = {"name": name, "size": len(content), "file_id": urls.file_id, "file_urls": urls}
        await self.rerun({"id": uploader.id, "file_uploader_state_value": {"uploaded_file_info": [file]}})

    async def rerun(self, *changed: dict[str, Any]) -> None:
        """Wait for the whole answer: a page that is still working ends its run early, and starts another."""
        where = {"page_name": self._page, "page_script_hash": self._page_hash, "query_string": self._query}
        await self._send(rerun_script={**where, "widget_states": {"widgets": changed}})
        async with asyncio.timeout(PATIENCE):
            while not self._take(await self._receive()):
                pass
        sent = (json.loads(component.json or "null") for component in self.drawn("bidi_component"))
        self.frame = next((data for data in sent if isinstance(data, dict) and "live" in data), {})
        self._live, self._around, self.runs = self.frame.get("live", {}), self.frame.get("around"), self.runs + 1
        errors = [alert.body for alert in self.drawn("alert") if alert.format == Alert.ERROR]
        if errors := errors + [exception.message for exception in self.drawn("exception")]:
            raise PageError(f"/{self._page}?{self._query}: {errors[0]}")

    def _take(self, message: ForwardMsg) -> bool:
        """Note what the message says. True once the answer is complete."""
        match message.WhichOneof("type"):
            case "delta":
                self.elements.append(message.delta.new_element)
            case "new_session":
                self.elements, self._session = [], message.new_session.initialize.session_id
            case "navigation":
                self._page_hash = message.navigation.page_script_hash
            case "page_info_changed":
                self._query = message.page_info_changed.query_string
            case "page_not_found":
                raise PageError(f"There is no page /{self._page}.")
            case "script_finished":
                if message.script_finished == ForwardMsg.FINISHED_WITH_COMPILE_ERROR:
                    raise PageError(f"/{self._page} does not compile.")
                return message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        return False

    @property
    def _token(self) -> str:
        return str(self._http.cookies["_streamlit_xsrf"])

    async def _connect(self) -> None:
        # Streamlit reads the session to resume from the third subprotocol.
        protocols = ["streamlit", *(["no-token", self._session] if self._session else [])]
        self._socket = await self._open_socket("/_stcore/stream", subprotocols=protocols)

    async def _ask(self, slider: Any, value: float, **more: int) -> dict[str, Any]:
        self._channel = self._channel or await self._open_socket("/live")
        request = {"token": self._live["token"], "sliders": {_name(slider): slider.format % value}, **more}
        await self._channel.send(json.dumps(request))
        async with asyncio.timeout(PATIENCE):
            return json.loads(await self._channel.recv())

    async def _open_socket(self, path: str, **options: Any) -> Any:
        cookies = "; ".join(f"{name}={value}" for name, value in self._http.cookies.items())
        return await connect(
            self.url.replace("http", "ws", 1) + path, proxy=None, additional_headers={"Cookie": cookies},
            max_size=None, ping_interval=None, open_timeout=PATIENCE, **options,
        )  # fmt: skip

    async def _send(self, **fields: Any) -> None:
        await self._socket.send(BackMsg(**fields).SerializeToString())

    async def _receive(self) -> ForwardMsg:
        return ForwardMsg.FromString(await self._socket.recv(decode=False))


def _name(slider: Any) -> str:
    return str(slider.id.rpartition("-")[2])
