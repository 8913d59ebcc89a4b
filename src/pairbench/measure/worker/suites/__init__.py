"""One adapter for each kind of suite. Each module here has a class `SuiteAdapter`."""
