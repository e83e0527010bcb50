"""What buckets and paired devices share of HTTP."""

import urllib3
from urllib3 import exceptions

TIMEOUT = urllib3.Timeout(connect=10, read=90)  # a peer may wait a minute for its store's lock


def cause_of(error: Exception) -> str:
    """The same few words for the same trouble each time, so that a log need hold it only once."""
    match error:
        case exceptions.MaxRetryError(reason=Exception() as reason):
            return cause_of(reason)
        case exceptions.NameResolutionError():
            return "its name can't be found"
        case exceptions.SSLError():
            return "its certificate is not the expected one, or it does not speak HTTPS"
        case exceptions.TimeoutError():
            return "it does not answer"
        case exceptions.ResponseError():
            return "the server is failing or overloaded"
        case exceptions.LocationValueError():
            return "its address is not valid"
    return "the connection broke"
