from .check import Checkup as Checkup
