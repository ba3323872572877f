"""The messages between the coordinator and its workers, and the socket that carries them."""
