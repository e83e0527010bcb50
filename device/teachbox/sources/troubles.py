"""What goes wrong with a network camera, in the same words for every protocol."""

import re

REFUSED_LOGIN = "it refuses the user name or password."
NO_SUCH_PATH = "it has no stream at that path."
SILENT = "it has stopped answering."
UNTRUSTED = "its certificate may be its own, which needs `verify_tls = false`."
NOT_A_STREAM = "what it sends is not a stream in a format that teachbox reads."


def login_trouble(challenges: str, digests: tuple[str, ...]) -> str:
    """Why a login failed, given the camera's WWW-Authenticate and the digests that we can do."""
    schemes = re.findall(r"(?:^|,)\s*([A-Za-z]{1,20})(?=\s+\w+=|\s*$|\s*,)", challenges)
    offered = {scheme.lower() for scheme in schemes}
    if "digest" in offered:
        last = re.split(r"(?i)(?:^|,)\s*digest\s", challenges)[-1]  # the one that is answered
        named = re.search(r'(?i)algorithm="?([\w-]{1,20})', last)
        if named and named[1].upper() not in digests:
            return (
                f"it asks for {named[1]} digest, which teachbox lacks for this protocol; "
                f"set the camera's digest to {digests[0]}."
            )
    elif schemes and "basic" not in offered:
        return f"it asks for {schemes[0]} authentication; set the camera to digest or basic."
    return REFUSED_LOGIN
