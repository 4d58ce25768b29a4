import pytest
from harness import NVCC


@pytest.fixture
def nvcc_on_path():
    if not NVCC:
        pytest.fail("needs nvcc 13.0 on PATH; scripts/test installs it", pytrace=False)
