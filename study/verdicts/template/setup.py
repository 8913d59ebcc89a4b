from setuptools import Extension, setup

setup(
    name="subject",
    version="1.0",
    packages=["subject"],
    ext_modules=[Extension("subject._native", ["native.c"])],
)
