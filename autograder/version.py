"""The release number, which the wheel and every stored result carry."""

__version__ = "0.2.0"
