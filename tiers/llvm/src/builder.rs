//! Small steps in building LLVM's IR.

use inkwell::builder::{Builder, BuilderError};
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{FunctionValue, PointerValue};

pub fn intrinsic<'ctx>(module: &Module<'ctx>, name: &str, overloads: &[BasicTypeEnum]) -> FunctionValue<'ctx> {
    let declaration = Intrinsic::find(name).and_then(|intrinsic| intrinsic.get_declaration(module, overloads));
    declaration.unwrap_or_else(|| panic!("LLVM has no intrinsic {name}"))
}

/// A pointer within the base's allocation.
pub fn offset<'ctx>(
    builder: &Builder<'ctx>,
    base: PointerValue<'ctx>,
    bytes: i64,
) -> Result<PointerValue<'ctx>, BuilderError> {
    if bytes == 0 {
        return Ok(base);
    }
    let context = base.get_type().get_context();
    // SAFETY: a single index suits any element type.
    unsafe {
        builder.build_in_bounds_gep(context.i8_type(), base, &[context.i64_type().const_int(bytes as u64, true)], "")
    }
}
