"""Writes the fuzzers' first inputs. Usage: seeds.py FOLDER"""

import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import zstandard

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "cli"))
import builders as b  # noqa: E402
import containers  # noqa: E402
import inventories  # noqa: E402

out = Path(sys.argv[1])
module = b.fatbin(
    b.cubin(80, bounds=64), b.cubin(90, compression="zstd"), b.ptx(80, compression="lz4")
)
host = b.Host(
    [module], module, [module], b.ptx(70).payload + b"\0" + b.cubin(90).payload, 12040, ["cuInit"]
)
host.library(out / "elf/gnu", "-z", "noseparate-code", "-z", "norelro")
host.library(out / "elf/lld", linker="ld.lld")
(out / "ar").mkdir(exist_ok=True)
subprocess.run(
    ["ar", "rcs", out / "ar/seed", host.object(out / "elf/a-long-object-name.o")], check=True
)
b.write(out / "windows/seed", b.dll(module, imports=[("nvcuda.dll", "cuInit")]))
b.write(
    out / "ptx/seed",
    b.ptx(80, body="mov.u32 %r, %ctaid.x; call f, (a); trap;").payload
    + b".func f(.param .b8 p[4]) {}",
)
b.write(out / "zip/seed", b.zipped({"a": module, "b/c": b"text"}))
b.write(
    out / "nested/image", b.docker_image({"a/k": module, "l": "->a"}, {"a/.wh.k": b""}, env=["A=b"])
)
b.write(out / "nested/zip", b.zipped({"a.tar.gz": b.tarred({"k": module}, "gz")}, 0))
b.write(out / "names/seed", "NVIDIA A100-SXM4-40GB")
shutil.copytree(TESTS / "data/driver-truth/cases", out / "fatbin", dirs_exist_ok=True)
shutil.copytree(TESTS / "data/driver-truth/more", out / "fatbin", dirs_exist_ok=True)
b.write(out / "fatbin/concat", b.fatbin(b.Concatenated([b.ptx(75, options="-O3"), b.ptx(80)])))
saved = TESTS / "data/saved"
for facts in saved.glob("facts-*.cuvet"):
    b.write(out / "facts" / facts.name, zstandard.decompress(facts.read_bytes()[16:]))
b.write(out / "report/seed", (saved / "inspect-1.json").read_bytes())
b.write(
    out / "python/source", "try:\n  from . import (_C, a as b)\nexcept E:\n  raise\nf('_C*.so')\n"
)
b.write(out / "python/requirement", "a[b] (>=1!2.0rc1,==2.*); (extra == 'a' or 'x' not in os_name)")
b.write(out / "records/conda", '{"name": "a", "version": "1", "depends": ["b"], "files": ["c"]}')
entry = struct.pack("<I24x3I12x", 1, 0x303, 72, 72)
b.write(out / "records/cache", b"glibc-ld.so.cache1.1" + entry + b"/lib/libk.so\0")
b.write(
    out / "requirements/seed",
    "-i https://download.pytorch.org/whl/cu121\n-r a.txt\ntorch==2.4.1+cu121 \\\n --hash=sha256:0\n"
    "jax[cuda12]>=0.5 ; os_name == 'posix' # why\nvllm<0.12\nnumpy\n-e .\na @ file:///a.whl\n",
)
b.write(
    out / "pyproject/seed",
    '[project]\ndependencies = ["torch>=2"]\n[[tool.uv.index]]\nurl = "a"\n',
)
b.write(
    out / "pyproject/poetry",
    '[tool.poetry.dependencies]\na = "^0.2"\nb = [{version = "~1", extras = ["c"]}]\n',
)
for name in ("uv.lock", "pylock.toml", "poetry.lock", "pip-list.txt"):
    b.write(out / "lock" / name, (saved.parent / "locks" / name).read_text())
b.write(
    out / "installer/log",
    "DEBUG Adding transitive dependency for a==1: b>=2\n"
    "DEBUG Searching for a compatible version of b (>=2, <2.1+)\n"
    "DEBUG Selecting: a==1 [compatible]\n"
    "error: https://u:p@a.example/b?c hint: Wheels are required for `b`\n",
)
b.write(out / "installer/requires", "torch>=2\n\n[gpu:os_name == 'posix']\ncupy\n")
b.write(out / "installer/line", "-i x 'a @ file:///a%2Bb' --pre b-1%2Bc-py3-none-any.whl")
catalog = (saved / "releases-1.catalog").read_bytes()
end = 20 + struct.unpack_from("<I", catalog, 16)[0]
b.write(out / "catalog/index", zstandard.decompress(catalog[20:end]))
b.write(out / "catalog/wheel", zstandard.decompress(catalog[end:]))
for i, line in enumerate((TESTS / "data/messages.csv").read_text().splitlines()):
    b.write(out / f"log/{i}", line)
b.write(out / "trace/seed", (saved / "trace-1.json").read_bytes())


def event(kind, data, result=0, subject=0, made=0, shape=(0, 0, 0)):
    """A record of src/shim/records.hpp."""
    room = b.pad(data + b"\0")
    fields = (128 + len(room), kind, 1, result, 1, 2, subject, made, len(data), *shape)
    return struct.pack("<IH2xiiQQQQ16xQ3I44x", *fields) + room


events = event(2, b"H100", shape=(9, 0, 13000)) + event(5, b.fatbin(b.ptx(80, "9.2")), made=1)
events += event(7, b"kernel", subject=1, made=2) + event(10, b"", result=1, subject=2)
b.write(out / "events/seed", struct.pack("<Q24x", 32 + len(events)) + events)

with tempfile.TemporaryDirectory() as work:
    root = Path(work) / "root"
    b.write(root / "a/k", module * 4)
    b.write(root / "etc/environment", "A=b\n")
    (root / "l").symlink_to("a/k")
    for name, pack in containers.FORMATS.items():
        b.write(out / ("squashfs" if name.endswith(".sqsh") else "nested") / name, pack(root))
    plain = ["-noI", "-noD", "-noF", "-nopad", "-b", "4K"]
    b.write(out / "squashfs/plain", containers.squashfs(root, "gzip", *plain))
b.write(out / "records/script", "export A=\"${B:-'c'}:$D\"; E=f # g\n")
b.write(out / "rewrite/fatbin", module)
b.write(out / "rewrite/zip", b.zipped({"k": module, "a.dist-info/RECORD": b"k,,\n"}, 0))
b.write(out / "rewrite/dll", b.dll(module, module))
movable = b.Host([module, module])
movable.library(out / "rewrite/library", "-z", "noseparate-code", "-z", "norelro")
subprocess.run(["ar", "rcs", out / "rewrite/a", movable.object(out / "rewrite/k.o")], check=True)
FLAGS = [
    "-gencode arch=compute_80,code=[sm_80,compute_80] -arch=all-major -dlto",
    'TORCH_CUDA_ARCH_LIST="7.5;Ampere 9.0a+PTX"',
    "-DCMAKE_CUDA_ARCHITECTURES=75-real;100f;native",
    "compute_61,sm_61;compute_75,compute_75;%(CodeGeneration)",
    """<Project><Choose><When Condition="'1.2'>'3'"/><Otherwise/></Choose>
    <PropertyGroup><A>compute_75,sm_75</A><PlatformToolset>v143</PlatformToolset>
    </PropertyGroup><Import Project="CUDA 12.4.props"/><ItemDefinitionGroup
    Condition="'$(Configuration)'=='Release'"><CudaCompile><CodeGeneration>$(A)</CodeGeneration>
    </CudaCompile></ItemDefinitionGroup></Project>""",
]
for i, text in enumerate(FLAGS):
    b.write(out / f"flags/{i}", text)
b.write(out / "fleet/csv", "node, name, driver_version\nn1, NVIDIA L4, 535.104.05\n")
b.write(out / "fleet/list", "# a\nn1: 4x H100 @ 580\nGPU 0: Tesla T4 (UUID: a)\nL4; 8.9; 550.54\n")
shutil.copy(saved / "doctor-1.json", out / "fleet")
for i, text in enumerate(inventories.ALL.values()):
    b.write(out / f"fleet/{i}", text)
URL = "https://channel.example/linux-64/kern-2.0-cuda_0.conda"
RECORD = f'{{"url": "{URL}", "version": "2.0", "size": 1, "sha256": "00", "depends": ["a >=1"]}}'
CONDA = [
    "name: a\nchannels: [b, nodefaults]\ndependencies:\n- b::kern>=1 *cuda*\n- pip:\n  - -r c\n",
    f"@EXPLICIT\n{URL}#00\n",
    "# $ conda create --name\nkern=2.0=cuda_0\ntqdm=4.0=pypi_0\n",
    f"environments:\n default:\n  packages:\n   linux-64:\n   - conda: {URL}\n   - pypi: h://a.whl\n"
    f"packages:\n- conda: {URL}\n  depends: [a]\n  size: 1\n- pypi: h://a.whl\n  name: a\n",
    f"package:\n- {{manager: conda, platform: linux-64, url: '{URL}', dependencies: {{a: '1'}}}}\n",
    "conda create -n a -c b --channel=c kern=2 -y",
    f'{{"actions": {{"LINK": [{RECORD}], "FETCH": []}}\n}}',
    '{"log_history": [{"level": "error", "message": "a"}], "solver_problems": []\n}',
]
for i, text in enumerate(CONDA):
    b.write(out / f"conda/{i}", text)
b.write(
    out / "variant/seed",
    '{"variants": {"a": {"nvidia": {"sm_arch": ["80_real"], "cuda_version_lower_bound": ["12"]}}}}',
)
b.write(out / "admission/seed", "cuda>=12.4 brand=tesla,driver>=470,driver<471 arch!=8.9")
b.write(
    out / "pyproject/promise", '[tool.cuvet]\ngpus = ["T4", 8.6]\ndriver = 535\nstrict = true\n'
)
