//! Puts small objects that do not [escape](super::escape) in the frame of the function that makes them.
//!
//! Such an object has a header without flags, so barriers pass it by, and the collector ignores a handle to it as it does
//! any address outside the heap. Its fields are roots, and are cleared where it dies.

use larva_abi::WORD;
use larva_abi::object::{HEADER_BYTES, allocation_bytes};
use larva_ir::Table;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::escape::source_of;
use super::image::Image;
use crate::low::{
    Abstract, Address, Alias, Allocation, BlockId, Builder, Conversion, Function, Instruction, Op, Root, RootKind,
    Roots, Slot, SlotId, Terminator, Value, ValueType,
};
use crate::passes::graph;

/// Headers included. A larger frame would cost a recursion its depth.
const MAX_OBJECT_BYTES: u64 = 256;
const MAX_FRAME_BYTES: u64 = 1024;

struct Candidate {
    object: Value,
    block: BlockId,
    bytes: u64,
    handles: Vec<u32>,
}

/// For each value that points into a candidate, the handle of that.
type Owners = FxHashMap<Value, Value>;

pub(super) fn run(function: &mut Function, roots: Roots, image: &Image<'_>, escapes: impl Fn(Value) -> bool) {
    let (candidates, owners) = choose(function, image, escapes);
    if candidates.is_empty() {
        return;
    }
    let predecessors = graph::predecessors(function);
    for candidate in candidates {
        let root = |&offset: &u32| Root { offset: (HEADER_BYTES + offset) as i32, kind: RootKind::Handle };
        let roots = candidate.handles.iter().filter(|_| roots == Roots::Precise).map(root).collect();
        let slot = function.slots.push(Slot { bytes: candidate.bytes as u32, alignment: WORD, roots });
        if !candidate.handles.is_empty() {
            let is_part = |value| owners.get(&value) == Some(&candidate.object);
            for (block, index) in deaths(function, &predecessors, candidate.block, is_part) {
                insert(function, block, index, |out| _ = zeroed(out, slot));
            }
        }
        build(function, &candidate, slot);
    }
}

fn choose(function: &Function, image: &Image<'_>, escapes: impl Fn(Value) -> bool) -> (Vec<Candidate>, Owners) {
    let (mut candidates, mut owners, mut constants) = (Vec::new(), Owners::default(), FxHashMap::default());
    let mut carried = Vec::new();
    for (id, block) in function.blocks.iter() {
        for Instruction { results, op, .. } in &block.instructions {
            match op {
                Op::Constant(bits) => drop(constants.insert(results[0], *bits)),
                Op::Abstract(Abstract::Allocate(allocation)) if !block.is_cold && !escapes(results[0]) => {
                    if let Some(bytes) = small_size(allocation, &constants)
                        && let Some(handles) = image.handle_offsets(&allocation.descriptor)
                    {
                        candidates.push(Candidate { object: results[0], block: id, bytes, handles });
                        owners.insert(results[0], results[0]);
                    }
                }
                _ => owners
                    .extend(source_of(op).and_then(|it| owners.get(&it).copied()).map(|owner| (results[0], owner))),
            }
        }
        // Through a block's parameter an object could meet the next one that is made in its slot.
        carried.extend(block.terminator.operands().iter().filter_map(|value| owners.get(value).copied()));
    }
    carried.sort_unstable();
    let mut total = 0;
    candidates.retain(|it| {
        let fits = carried.binary_search(&it.object).is_err() && total + it.bytes <= MAX_FRAME_BYTES;
        total += if fits { it.bytes } else { 0 };
        fits
    });
    (candidates, owners)
}

/// The places before which an object that is made in `home` has just had its last use, at most one in a block.
fn deaths(
    function: &Function,
    predecessors: &Table<BlockId, Vec<BlockId>>,
    home: BlockId,
    is_part: impl Fn(Value) -> bool,
) -> Vec<(BlockId, usize)> {
    let mentions = |instruction: &Instruction| {
        let mut is_mentioned = instruction.results.iter().any(|&result| is_part(result));
        instruction.op.for_each_operand(|value| is_mentioned |= is_part(value));
        is_mentioned
    };
    let last_uses: Table<BlockId, _> =
        function.blocks.values().map(|it| it.instructions.iter().rposition(mentions)).collect();
    let mut is_live_in = Table::filled(false, function.blocks.len());
    let mut is_live_out = is_live_in.clone();
    let mut pending: Vec<_> = last_uses.iter().filter_map(|(block, index)| index.map(|_| block)).collect();
    while let Some(block) = pending.pop() {
        if block != home && !std::mem::replace(&mut is_live_in[block], true) {
            predecessors[block].iter().for_each(|&source| is_live_out[source] = true);
            pending.extend(&predecessors[block]);
        }
    }
    // A call with an exception edge stays last, so what it uses dies in the blocks that follow.
    for (id, block) in function.blocks.iter() {
        let is_last = last_uses[id].is_some_and(|index| index + 1 == block.instructions.len());
        is_live_out[id] |= is_last && matches!(block.terminator, Terminator::AfterCall { .. });
    }
    let death = |block| match last_uses[block] {
        Some(index) if !is_live_out[block] => Some((block, index + 1)),
        None if !is_live_in[block] && predecessors[block].iter().any(|&source| is_live_out[source]) => Some((block, 0)),
        _ => None,
    };
    function.blocks.ids().filter_map(death).collect()
}

fn insert(function: &mut Function, block: BlockId, index: usize, contents: impl FnOnce(&mut Builder<'_>)) {
    let rest = function.blocks[block].instructions.split_off(index);
    let position = rest.first().map_or(function.blocks[block].position, |next| next.position);
    contents(&mut Builder { function, block, position });
    function.blocks[block].instructions.extend(rest);
}

/// Zeroes the payload, and gives the address of the header.
fn zeroed(out: &mut Builder<'_>, slot: SlotId) -> Address {
    let header = Address::from(out.value(ValueType::Address, Op::SlotAddress(slot)));
    let (target, bytes) = (out.materialize(header.plus(HEADER_BYTES)), out.function.slots[slot].bytes - HEADER_BYTES);
    out.effect(Op::ZeroMemory { target, bytes: bytes.into() });
    header
}

fn build(function: &mut Function, &Candidate { object, block, .. }: &Candidate, slot: SlotId) {
    let instructions = &mut function.blocks[block].instructions;
    let index = instructions.iter().position(|it| it.results.contains(&object)).expect("it is made in this block");
    let Op::Abstract(Abstract::Allocate(allocation)) = instructions.remove(index).op else { unreachable!("it is new") };
    function.values[object] = ValueType::Address;
    insert(function, block, index, |out| {
        let (header, descriptor) = (zeroed(out, slot), out.symbol(allocation.descriptor));
        let word = out.convert(Conversion::PointerToInteger, descriptor, ValueType::I64);
        out.store(header, word, Alias::Header);
        if let Some((length, _, offset)) = allocation.elements {
            out.store(header.plus(HEADER_BYTES + offset), length, Alias::Length);
        }
        out.push(smallvec![object], Op::Offset(header.plus(HEADER_BYTES)));
    });
}

/// Its size with its header, if that is known and fit for a frame.
fn small_size(allocation: &Allocation, constants: &FxHashMap<Value, u64>) -> Option<u64> {
    let elements = match allocation.elements {
        Some((length, stride, _)) => constants.get(&length).filter(|&&it| it <= MAX_OBJECT_BYTES)? * stride,
        None => 0,
    };
    Some(allocation_bytes(allocation.size + elements))
        .filter(|&it| it <= MAX_OBJECT_BYTES && !allocation.has_borrows && !allocation.is_owner)
}
