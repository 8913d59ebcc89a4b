#include <Python.h>

/* Each commit puts other unrelated functions here, which moves the loop below. */
#include "unrelated.h"

static PyObject *collatz(PyObject *self, PyObject *argument) {
    long units = PyLong_AsLong(argument), steps = 0;
    for (long unit = 0; unit < units; unit++) {
        /* volatile, so that the compiler cannot do one unit's work once for all. */
        for (volatile long start = 1; start < 100; start++) {
            for (long n = start; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
        }
    }
    return PyLong_FromLong(steps);
}

static PyMethodDef methods[] = {{"collatz", collatz, METH_O, NULL}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, methods};

PyMODINIT_FUNC PyInit__native(void) { return PyModule_Create(&module); }
