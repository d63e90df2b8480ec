"""Times the library in a fresh process. Usage: library_probe.py PAGES"""

import asyncio
import json
import sys
import time
from pathlib import Path

CONFIG = {"fetch": {"allowNetworks": ["127.0.0.0/8"]}}


def main(pages):
    started = time.perf_counter()
    from pagecover import Picker, best_image_sync

    seconds = {"import": [time.perf_counter() - started]}

    def note(name, started, picture):
        assert picture, "a page got no picture"
        seconds.setdefault(name, []).append(time.perf_counter() - started)

    for number, page in enumerate(pages):
        started = time.perf_counter()
        picture = best_image_sync(page["url"], html=page["body"], config=CONFIG)
        note("best_image_sync, " + ("later calls" if number else "first call"), started, picture)

    async def with_a_picker():
        async with Picker(CONFIG) as picker:
            await picker.best_image(pages[0]["url"], html=pages[0]["body"])
            for page in pages[1:]:
                started = time.perf_counter()
                picture = await picker.best_image(page["url"], html=page["body"])
                note("an open Picker", started, picture)

    asyncio.run(with_a_picker())
    print(json.dumps(seconds))


if __name__ == "__main__":
    main([json.loads(line) for line in Path(sys.argv[1]).read_bytes().splitlines()])
