"""Exchanges arrays with real NumPy in one process: dlpack_numpy.py MODULE [unittest's arguments]."""

import ctypes
import sys
import unittest
import weakref

import numpy as np

weft = ctypes.PyDLL(sys.argv.pop(1))
weft.export_transposed.restype = weft.export_type.restype = weft.export_strided.restype = ctypes.c_void_p
python = ctypes.pythonapi
python.PyCapsule_New.restype = ctypes.py_object
python.PyCapsule_GetPointer.restype = ctypes.c_void_p

# A capsule keeps the address of its name.
FRESH, USED = b"dltensor", b"used_dltensor"
FRESH_VERSIONED, USED_VERSIONED = b"dltensor_versioned", b"used_dltensor_versioned"


class Exported:
    """Offers a DLManagedTensor, or a versioned one, to np.from_dlpack."""

    def __init__(self, address, name=FRESH):
        self.address, self.name = ctypes.c_void_p(address), name

    def __dlpack__(self, **_):
        return python.PyCapsule_New(self.address, self.name, None)

    def __dlpack_device__(self):
        return 1, 0


def give_to_weft(array):
    capsule = ctypes.py_object(array.__dlpack__())
    weft.hold(ctypes.c_void_p(python.PyCapsule_GetPointer(capsule, FRESH)))
    python.PyCapsule_SetName(capsule, USED)


class Dlpack(unittest.TestCase):
    def test_weft_writes_through_a_strided_array(self):
        array = np.zeros((2, 4), np.float32)
        give_to_weft(array[::-1, 1::2])
        weft.add_row_numbers()
        weft.let_go()
        self.assertEqual(array.tolist(), [[0, 1, 0, 1], [0, 0, 0, 0]])

    def test_weft_keeps_an_array_alive_until_it_lets_go(self):
        array = np.zeros((2, 4), np.float32)
        alive = weakref.ref(array)
        give_to_weft(array)
        del array
        self.assertIsNotNone(alive())
        weft.let_go()
        self.assertIsNone(alive())

    def test_numpy_keeps_a_tensor_alive_until_it_lets_go(self):
        array = np.from_dlpack(Exported(weft.export_transposed()))
        self.assertEqual(array.tolist(), [[1, 4], [2, 5], [3, 6]])
        self.assertEqual(array.strides, (4, 12))
        self.assertTrue(weft.export_is_alive())
        del array
        self.assertFalse(weft.export_is_alive())

    def test_numpy_agrees_on_each_element_type(self):
        for code in "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split():
            array = np.from_dlpack(Exported(weft.export_type(np.dtype(code).name.encode())))
            self.assertEqual((array.dtype, array.tolist()), (np.dtype(code), [1, 2]))

    def test_numpy_takes_negative_and_zero_strides_and_empty_tensors(self):
        for stride, values in (-1, [3, 2, 1]), (0, [1, 1]), (2, [1, 3]), (1, []):
            self.assertEqual(np.from_dlpack(Exported(weft.export_strided(len(values), stride))).tolist(), values)


class Versioned(unittest.TestCase):
    def setUp(self):
        if not hasattr(weft, "export_versioned") or np.lib.NumpyVersion(np.__version__) < "2.3.0":
            self.skipTest("needs DLPack 1.0 and NumPy 2.3")
        weft.export_versioned.restype = ctypes.c_void_p

    def test_numpy_writes_only_to_what_is_not_const(self):
        for writable in False, True:
            array = np.from_dlpack(Exported(weft.export_versioned(writable), FRESH_VERSIONED))
            self.assertEqual((array.tolist(), array.flags.writeable), ([1, 2], writable))

    def test_weft_reads_and_releases_a_read_only_array(self):
        array = np.array([4, 5, 6], np.int32)
        array.flags.writeable = False
        alive = weakref.ref(array)
        capsule = ctypes.py_object(array.__dlpack__(max_version=(1, 0)))
        del array
        last = weft.last_of_versioned(ctypes.c_void_p(python.PyCapsule_GetPointer(capsule, FRESH_VERSIONED)))
        python.PyCapsule_SetName(capsule, USED_VERSIONED)
        self.assertEqual((last, alive()), (6, None))


# Meson takes the status 77 for a skip.
result = unittest.main(exit=False).result
sys.exit(1 if not result.wasSuccessful() else 77 if result.skipped else 0)
