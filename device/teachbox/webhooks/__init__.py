"""Events sent to other servers over HTTP."""
