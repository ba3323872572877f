"""All that depends on Otter's private names and formats. tests/build/otter has the contracts."""
