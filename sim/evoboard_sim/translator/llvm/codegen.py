"""LLVM IR to machine code for this CPU, cached on disk."""

import hashlib
import os
import sys
import threading
from collections.abc import Callable

import llvmlite
import llvmlite.binding as llvm
from llvmlite import ir

from evoboard_sim.io.cache import cache_folder
from evoboard_sim.io.files import write_atomically

_llvm_lock = threading.Lock()


def _target() -> tuple[str, str]:
    """The CPU and its features. Numba's variables for choosing others apply here too."""
    name = os.environ.get("NUMBA_CPU_NAME")
    features = "" if name else llvm.get_host_cpu_features().flatten()
    return name or llvm.get_host_cpu_name(), os.environ.get("NUMBA_CPU_FEATURES", features)


def vector_width() -> int:
    """Doubles per vector instruction. Narrower units still do best with four."""
    return 8 if "+avx512f" in _target()[1] else 4


def entry_point(module: ir.Module, name: str) -> ir.Function:
    """A function of three addresses and a word, which is what `jit.call` calls."""
    word = ir.IntType(64)
    function = ir.Function(module, ir.FunctionType(word, [ir.PointerType()] * 3 + [word]), name)
    for address in function.args[:3]:
        address.add_attribute("noalias")
    function.attributes.add("nounwind")
    return function


def _compile(text: str, machine: llvm.TargetMachine) -> bytes:
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.slp_vectorization = True
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))


class MachineCode:
    """A loaded module. Its addresses stay valid for as long as this object lives."""

    def __init__(self, recipe: str, build: Callable[[], str] | None = None, calls_out: bool = False) -> None:
        """`recipe` is the IR, or whatever determines the IR from `build`, which a cache hit then spares.

        Code that `calls_out` may use Python's functions and the C library's.
        """
        with _llvm_lock:
            llvm.initialize_native_target()
            llvm.initialize_native_asmprinter()
            cpu, features = _target()
            target = llvm.Target.from_triple(llvm.get_process_triple())
            # Near addressing of constants is a tenth faster, but llvmlite cannot link it to library calls.
            # Other code calls out only for missing instructions, or for Windows's stack probes.
            is_near = sys.platform == "linux" and "+fma" in features.split(",") and not calls_out
            model = {"reloc": "pic", "codemodel": "small"} if is_near else {}
            machine = target.create_target_machine(cpu, features, opt=3, jit=True, **model)
            # The key holds the IR itself, so no edit to a plant or its helpers can leave stale code.
            facts = f"{llvmlite.__version__} {machine.triple} {cpu} {features} {recipe}"
            self.key = hashlib.sha256(facts.encode()).hexdigest()[:40]
            path = cache_folder("native") / f"{self.key}.o"
            if not path.exists():
                text = build() if build else recipe
                if not calls_out:
                    text = text.replace(" nounwind", ' nounwind "no-builtins"')
                write_atomically(path, _compile(text, machine))
            # Kernels return None. LLVM finds a process's functions on every system, but not always its data.
            llvm.add_symbol("_Py_NoneStruct", id(None))
            self._engine = llvm.create_mcjit_compiler(
                llvm.parse_assembly(""), machine, use_lmm=is_near or None
            )
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(path.read_bytes()))
            self._engine.finalize_object()

    def address(self, name: str) -> int:
        with _llvm_lock:
            return int(self._engine.get_function_address(name))
