# This packages the archive that scripts/release writes. A build from source would need libiberty and
# fast-cpp-csv-parser, for which we found no package on conda-forge.
context:
  version: ${{ env.get("CUVET_VERSION") }}
  cpu: ${{ "aarch64" if aarch64 else "x86_64" }}

package:
  name: cuvet
  version: ${{ version }}

source:
  path: ../../dist/cuvet-${{ version }}-linux-${{ cpu }}.tar.gz

build:
  skip: not linux
  script: cp -r bin share "$PREFIX"
  # The program links to nothing but the C library.
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=2.28
    - uv >=0.9.8

tests:
  - script:
      - cuvet pick torch --gpu V100 --driver 535 --python 3.11 --offline

about:
  summary: Will this CUDA program run on that GPU with that driver?
  license: Apache-2.0
  license_file:
    - share/doc/cuvet/LICENSE
    - share/doc/cuvet/NOTICES
