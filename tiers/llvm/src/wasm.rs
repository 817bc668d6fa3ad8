//! What a finished module needs on WebAssembly alone.

use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::{Linkage, Module};

use crate::Error;
use crate::target::Machine;

const PRODUCT: &str = "__multi3";

/// The code generator calls it for a product of 128 bits. The runtime's gives its result through memory, which ours do not expect.
const PRODUCT_BODY: &str = "
define { i64, i64 } @__multi3(i64 %a, i64 %a.upper, i64 %b, i64 %b.upper) nounwind {
  %a0 = and i64 %a, 4294967295
  %a1 = lshr i64 %a, 32
  %b0 = and i64 %b, 4294967295
  %b1 = lshr i64 %b, 32
  %p00 = mul i64 %a0, %b0
  %p01 = mul i64 %a0, %b1
  %p10 = mul i64 %a1, %b0
  %p11 = mul i64 %a1, %b1
  %c0 = lshr i64 %p00, 32
  %s1 = add i64 %p10, %c0
  %s1.low = and i64 %s1, 4294967295
  %c1 = lshr i64 %s1, 32
  %s2 = add i64 %p01, %s1.low
  %c2 = lshr i64 %s2, 32
  %cross0 = mul i64 %a, %b.upper
  %cross1 = mul i64 %a.upper, %b
  %u0 = add i64 %p11, %c1
  %u1 = add i64 %u0, %c2
  %u2 = add i64 %u1, %cross0
  %upper = add i64 %u2, %cross1
  %lower = mul i64 %a, %b
  %half = insertvalue { i64, i64 } poison, i64 %lower, 0
  %both = insertvalue { i64, i64 } %half, i64 %upper, 1
  ret { i64, i64 } %both
}
";

pub fn complete(module: &Module, machine: &Machine) -> Result<(), Error> {
    if !machine.has_multiple_results() {
        return Ok(());
    }
    let text = [PRODUCT_BODY.as_bytes(), b"\0"].concat();
    let product =
        module.get_context().create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(&text, PRODUCT));
    let product = product.map_err(Error::internal)?;
    machine.configure(&product);
    module.link_in_module(product).map_err(Error::internal)?;
    module.get_function(PRODUCT).into_iter().for_each(|function| function.set_linkage(Linkage::Internal));
    Ok(())
}
