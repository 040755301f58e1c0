"""The errands and their results. They are also the API: routes, checks and the OpenAPI description come from them.

Sizes are MiB, durations are seconds, and times are seconds since 1970.
"""
