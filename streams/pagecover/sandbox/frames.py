"""A message between a sandbox process and its parent: its length, then its pickle."""

import pickle
import struct

LENGTH = struct.Struct("!Q")


def frame(message: object) -> tuple[bytes, bytes]:
    payload = pickle.dumps(message, protocol=5)
    return LENGTH.pack(len(payload)), payload
