"""What a run runs on: the device, the processes and their signals."""

__all__: list[str] = []
