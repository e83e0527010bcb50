import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from teachbox.media.images import load_picture
from teachbox.web.credentials import Credentials
from teachbox.web.login_link import Site
from tests.drawn import view
from tests.web.rig import Client, write_config
from tools.kit.command import TEACHBOX, json_lines
from tools.kit.http_camera import HttpCamera

PARTS = 200


def part(number):
    """A thing, with its number in black and white stripes along the top."""
    picture = view(("mug", "apple")[number % 2]).copy()
    bits = np.unpackbits(np.uint8([number]))
    picture[:16, :128] = 255 * np.repeat(bits, 16)[:, None]
    return picture


def number_on(jpeg):
    return int(np.packbits(load_picture(jpeg)[8, 8:128:16, 1] > 127)[0])


@contextmanager
def until_killed(output):
    with (
        output.open("a") as lines,
        subprocess.Popen(
            [*TEACHBOX, "run", "--json"], stdout=lines, stderr=subprocess.PIPE, text=True
        ) as run,
    ):
        try:
            address = next(line for line in run.stderr if "page is at" in line).split()[4]
            yield Client(Site(address.rstrip(";"), Credentials(Path("state")).token()))
        finally:
            run.kill()


def test_each_triggered_part_is_there_once_with_its_own_frame_after_kills(taught):
    verdicts, output = [], Path("output")
    with closing(HttpCamera([part(255)], fps=40)) as camera:
        write_config("camera = { fps = 40, timeout = 15 }\n[history]", camera.url)
        for numbers in np.array_split(range(PARTS), 2):
            with until_killed(output) as device:
                for number in numbers:
                    camera.show([part(number)])
                    while (seen := device.request("GET", "frame")).status != 200 or number_on(
                        seen.body
                    ) != number:
                        pass
                    verdicts.append(device.ask("POST", "trigger", {"seconds": 0}))
        with until_killed(Path("later")) as device:
            entries = device.ask("GET", "history?event_type=verdict&limit=1000")["entries"][::-1]
            pictures = [device.request("GET", f"history/{each['id']}/picture") for each in entries]
    assert [{key: entry[key] for key in verdicts[0]} for entry in entries] == verdicts
    assert [number_on(picture.body) for picture in pictures] == list(range(PARTS))
    printed = [
        line for line in json_lines(output.read_text()) if line.get("event_type") == "verdict"
    ]
    assert [line["id"] for line in printed] == [verdict["id"] for verdict in verdicts]
