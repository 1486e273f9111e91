"""Builds a real FMU, of FMI 2 or 3, with the C compiler."""

import re
import subprocess
import zipfile
from pathlib import Path

import fmpy

HERE = Path(__file__).parent
BINARIES = {2: fmpy.platform, 3: fmpy.platform_tuple}


def build_heater(folder, version):
    library = folder / f"heater{fmpy.sharedLibraryExtension}"
    headers = Path(fmpy.__file__).parent / "c-code"
    source = HERE / "heater.c"
    # An FMU must export every function, but may answer those that it does not support with an error.
    declared = re.findall(
        r"#define (fmi\d\w+) +fmi\dFullName", (headers / f"fmi{version}Functions.h").read_text()
    )
    others = [name for name in declared if f" {name}(" not in source.read_text()]
    (folder / "others.c").write_text("".join(f"int {name}(void) {{ return 3; }}\n" for name in others))
    command = ["gcc", "-shared", "-fPIC", f"-DVERSION={version}", f"-I{headers}", source, folder / "others.c"]
    subprocess.run([*command, "-o", library, "-lm"], check=True)
    with zipfile.ZipFile(folder / "heater.fmu", "w") as archive:
        archive.write(HERE / f"heater{version}.xml", "modelDescription.xml")
        archive.write(library, f"binaries/{BINARIES[version]}/{library.name}")
    return folder / "heater.fmu"
