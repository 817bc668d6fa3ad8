//! From modules to functions in this process.

use std::collections::HashMap;
use std::ffi::{c_int, c_void};
use std::sync::{Arc, OnceLock};
use std::{fmt, mem};

use larva_abi::loaded::UNLOAD_SYMBOL;
use larva_ir::{self as ir, Linkage, Native, Primitive};
use larva_loader::{Image, jumps};
use larva_lowering::{Scope, Timings};

use super::{Error, Module, Options, compile};
use crate::jit::Runtime;
use crate::tier::Form;
use crate::{error, link, modules, threads};

/// Compiles modules into this process's memory, with a runtime and a heap of their own.
///
/// Their statics are initialised at the first call. Any thread may call, and several may at once. As in a shared library, a
/// panic or an exception that nothing catches ends the process, with a trace.
///
/// ```
/// use larva::{ModuleBuilder, Operator, Options, Type};
///
/// let mut module = ModuleBuilder::new("numbers");
/// let square = module.function("square", &[("n", Type::I64)], Type::I64);
/// module.define(square, |code| {
///     let n = code.parameters()[0].clone();
///     let n = code.load(&n);
///     let product = code.binary(Operator::Multiply, n, n);
///     code.leave(Some(product));
/// });
/// module.export(square);
///
/// let loaded = larva::load(&[module.finish()?], &Options::cranelift())?;
/// let square: unsafe extern "C" fn(i64) -> i64 = loaded.function("square")?;
/// // SAFETY: `loaded` is still alive.
/// assert_eq!(unsafe { square(12) }, 144);
/// # Ok::<(), larva::Error>(())
/// ```
pub fn load(modules: &[Module], options: &Options) -> Result<Loaded, Error> {
    let loaded = threads::on_compiler_stack(|| {
        let (mut inputs, route, timings) =
            (compile::inputs(modules)?, options.route_with(Scope::Whole, true), &Timings::default());
        let exports: Vec<_> = inputs.modules.iter_mut().flat_map(export_to_host).collect();
        link::check_export_names(exports.iter().map(|export| &*export.symbol))?;
        let programs = route.lower(&modules::for_c(inputs, timings)?, timings)?;
        let objects = route.generate(&programs, Form::Object, timings)?;

        let program = Arc::new(Program::default());
        let mut runtime = Runtime::new(|image| bind(image, &program))?;
        runtime.load_program(objects)?;
        let mut functions = HashMap::<_, Vec<_>>::new();
        for Export { names, symbol, types } in exports {
            let function = (runtime.address(&symbol)?, types);
            names.into_iter().for_each(|name| functions.entry(name).or_default().push(function.clone()));
        }
        program.0.get_or_init(|| runtime);
        Ok(Loaded { _program: program, functions })
    });
    loaded.map_err(Error)
}

/// Modules that are in this process's memory.
///
/// Dropping it frees their code, their statics and their heap, and closes their files. If threads that they have started are
/// still running, the last of those does so when it ends. No finalizer runs then.
pub struct Loaded {
    _program: Arc<Program>,
    /// Each with its address, and the types of its parameters and its result.
    functions: HashMap<String, Vec<(usize, Vec<Shape>)>>,
}

impl Loaded {
    /// An exported function, by `name`, by `module::name`, or by the name that it has in C.
    ///
    /// `F` is `unsafe extern "C" fn(…) -> …` with up to eight parameters, and must match the function's own types. The pointer
    /// may be called for as long as this is alive.
    pub fn function<F: Signature>(&self, name: &str) -> Result<F, Error> {
        let problem = match self.functions.get(name).map(Vec::as_slice) {
            Some([(address, types)]) if types == F::TYPES => {
                // SAFETY: every `Signature` is a pointer to a function, and this is its type.
                return Ok(unsafe { mem::transmute_copy(address) });
            }
            Some([(_, types)]) => format!("`{name}` is `{}`, not `{}`", Spelling(types), Spelling(F::TYPES)),
            Some(_) => format!("several modules export a `{name}`: write `module::{name}`"),
            None => {
                format!("no exported function that takes and gives only numbers and raw pointers is called `{name}`")
            }
        };
        Err(Error(error::Error::Failed(problem)))
    }
}

impl fmt::Debug for Loaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loaded").finish_non_exhaustive()
    }
}

/// A type that crosses between Rust and loaded code: `bool`, an integer of up to 64 bits, `f32`, `f64`, a raw pointer or `()`.
pub trait Scalar: sealed::Scalar {}

/// `unsafe extern "C" fn`, with parameters and a result that are [`Scalar`]s.
pub trait Signature: sealed::Signature {}

use sealed::Shape;

mod sealed {
    /// The name of a primitive, `()` or `*`.
    pub type Shape = &'static str;

    pub trait Scalar {
        const SHAPE: Shape;
    }

    pub trait Signature: Copy {
        /// The parameters, and then the result.
        const TYPES: &'static [Shape];
    }
}

const POINTER: Shape = "*";

macro_rules! scalars {
    ($($(for<$parameter:ident>)? [$ty:ty] $shape:expr),*) => {$(
        impl$(<$parameter>)? Scalar for $ty {}
        impl$(<$parameter>)? sealed::Scalar for $ty {
            const SHAPE: Shape = $shape;
        }
    )*};
}

scalars!([()] "()", [bool] "bool", [f32] "f32", [f64] "f64", for<T> [*const T] POINTER, for<T> [*mut T] POINTER);
scalars!([i8] "i8", [i16] "i16", [i32] "i32", [i64] "i64", [u8] "u8", [u16] "u16", [u32] "u32", [u64] "u64");

macro_rules! signatures {
    ($([$($parameter:ident)*])*) => {$(
        impl<R: Scalar, $($parameter: Scalar),*> Signature for unsafe extern "C" fn($($parameter),*) -> R {}
        impl<R: Scalar, $($parameter: Scalar),*> sealed::Signature for unsafe extern "C" fn($($parameter),*) -> R {
            const TYPES: &'static [Shape] = &[$($parameter::SHAPE,)* R::SHAPE];
        }
    )*};
}

signatures!([] [A] [A B] [A B C] [A B C D] [A B C D E] [A B C D E F] [A B C D E F G] [A B C D E F G H]);

struct Spelling<'a>(&'a [Shape]);

impl fmt::Display for Spelling<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (result, parameters) = self.0.split_last().ok_or(fmt::Error)?;
        write!(f, "fn({}) -> {result}", parameters.join(", "))
    }
}

struct Export {
    names: Vec<String>,
    symbol: ir::Name,
    types: Vec<Shape>,
}

/// Exports to C each exported function that a [`Signature`] can stand for.
fn export_to_host(module: &mut ir::Module) -> Vec<Export> {
    let shape = |ty: ir::Type| {
        ty.crosses_to_c()
            .then(|| ty.as_primitive().map_or(if ty == ir::Type::UNIT { "()" } else { POINTER }, Primitive::name))
    };
    let export = |function: &mut ir::Function| {
        let types = function.parameters().chain([function.result()]).map(shape).collect::<Option<_>>()?;
        let mut names = vec![function.name.to_string(), format!("{}::{}", module.name, function.name)];
        if function.native.is_none() && function.linkage == Linkage::Export && function.generics.is_empty() {
            function.native = Some(Native::Export(names[1].escape_debug().to_string().into()));
        }
        let Some(Native::Export(symbol)) = function.native.clone() else { return None };
        names.extend(Some(symbol.to_string()).filter(|symbol| !names.contains(symbol)));
        Some(Export { names, symbol, types })
    };
    module.functions.values_mut().filter_map(export).collect()
}

/// Each thread that the program has started holds it too.
#[derive(Default)]
struct Program(OnceLock<Runtime>);

impl Drop for Program {
    fn drop(&mut self) {
        if let Some(unload) = self.0.get().and_then(|runtime| runtime.image.address(UNLOAD_SYMBOL)) {
            // SAFETY: that is its type, and no thread is in the program or may enter it.
            unsafe { mem::transmute::<usize, extern "C" fn()>(unload)() };
        }
    }
}

/// Keeps the runtime from leaving anything in the host that would point into it once it is gone.
fn bind(image: &mut Image, program: &Arc<Program>) -> Result<(), larva_loader::Error> {
    extern "C" fn leave_signal_alone(_: c_int, _: *const c_void, _: *mut c_void) -> c_int {
        0
    }
    image.define("sigaction", leave_signal_alone as *const () as usize);
    let jump = jumps::with_sixth_argument(start_thread as *const () as usize, Arc::as_ptr(program).addr());
    let start = image.add_code("pthread_create", jump.len(), |_, code| code.copy_from_slice(&jump))?;
    image.define("pthread_create", start);
    Ok(())
}

type Routine = extern "C" fn(*mut c_void) -> *mut c_void;

/// `pthread_create`, for a thread that keeps its program loaded.
unsafe extern "C" fn start_thread(
    thread: *mut libc::pthread_t,
    attributes: *const libc::pthread_attr_t,
    routine: Routine,
    argument: *mut c_void,
    _: usize,
    program: *const Program,
) -> c_int {
    type Work = (Routine, *mut c_void, Arc<Program>);
    extern "C" fn run(work: *mut c_void) -> *mut c_void {
        // SAFETY: it is the box below, which only this thread has now.
        let (routine, argument, _program) = *unsafe { Box::from_raw(work.cast::<Work>()) };
        routine(argument)
    }
    // SAFETY: the program is running, so something holds it. The box has one owner whether or not the thread starts.
    unsafe {
        Arc::increment_strong_count(program);
        let work = Box::into_raw(Box::<Work>::new((routine, argument, Arc::from_raw(program))));
        let failure = libc::pthread_create(thread, attributes, run, work.cast());
        if failure != 0 {
            drop(Box::from_raw(work));
        }
        failure
    }
}
