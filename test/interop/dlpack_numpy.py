"""Exchanges arrays with real NumPy in one process: dlpack_numpy.py MODULE."""

import ctypes
import sys
import unittest
import weakref

import numpy as np

weft = ctypes.PyDLL(sys.argv.pop(1))
weft.export_transposed.restype = weft.export_type.restype = ctypes.c_void_p
python = ctypes.pythonapi
python.PyCapsule_New.restype = ctypes.py_object
python.PyCapsule_GetPointer.restype = ctypes.c_void_p

# A capsule keeps the address of its name.
FRESH, USED = b"dltensor", b"used_dltensor"


class Exported:
    """Offers a DLManagedTensor to np.from_dlpack."""

    def __init__(self, address):
        self.address = ctypes.c_void_p(address)

    def __dlpack__(self, **_):
        return python.PyCapsule_New(self.address, FRESH, None)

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


unittest.main()
