"""Each module here offers its `routes`, and the server finds them.

One may also offer `async def background_task(console)`, which the server repeats with a pause between.
The pause grows while nothing is changed through the console, up to the module's `LONGEST_PAUSE_SECONDS`.
"""
