from .checkup import Checkup as Checkup
