//! Data as constants in which addresses are pointers, so that a load from a descriptor folds to the method it names.

use inkwell::module::Linkage;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValueEnum, GlobalValue, PointerValue};
use larva_abi::{GLOBAL_ROOTS_SECTION, WORD};
use larva_lowering::low::{Data, DataPointer, Scalar, Section};

use super::{Result, Unit, blame, global_name};
use crate::Error;

enum Piece<'a> {
    Bytes(&'a [u8]),
    Zeros(u32),
    Pointer(&'a DataPointer),
}

impl<'a, 'ctx> Unit<'a, 'ctx> {
    pub(super) fn define_data(&mut self, all: &'a [Data]) -> std::result::Result<(), Error> {
        // The interface is added to the finished object, since LLVM would have its section loaded.
        let all: Vec<_> = all.iter().filter(|data| data.section != Section::Interface).collect();
        let mut declared = Vec::with_capacity(all.len());
        for &data in &all {
            let pieces = pieces(data, if self.is_wasm() { WORD / 2 } else { WORD }).map_err(blame(&data.symbol))?;
            declared.push((self.declare_data(data, &pieces), pieces));
        }
        let mut retained = Vec::new();
        for (data, (global, pieces)) in all.iter().zip(declared) {
            let fields: Vec<_> = pieces.iter().map(|piece| self.piece_value(piece)).collect();
            global.set_initializer(&self.context.const_struct(&fields, true));
            if data.section == Section::GlobalRoots {
                global.set_section(Some(GLOBAL_ROOTS_SECTION));
                retained.push(global.as_pointer_value());
            }
        }
        if self.is_wasm() {
            // The runtime cannot make this section exist by itself there.
            let none = self.module.add_global(self.context.i64_type(), None, "no root");
            none.set_linkage(Linkage::Internal);
            none.set_initializer(&self.context.i64_type().const_zero());
            none.set_section(Some(GLOBAL_ROOTS_SECTION));
            retained.push(none.as_pointer_value());
        }
        self.retain(&retained);
        Ok(())
    }

    fn declare_data(&mut self, data: &'a Data, pieces: &[Piece]) -> GlobalValue<'ctx> {
        let fields: Vec<_> = pieces.iter().map(|piece| self.piece_type(piece)).collect();
        let global = self.module.add_global(self.context.struct_type(&fields, true), None, &global_name(&data.symbol));
        self.set_linkage(global, data.linkage);
        global.set_alignment(data.alignment);
        global.set_constant(data.section == Section::ReadOnly);
        self.symbols.insert(&data.symbol, global.as_pointer_value());
        global
    }

    /// Keeps these from the optimizer and the linker. Whatever they point to escapes, so any call may change it.
    fn retain(&self, globals: &[PointerValue<'ctx>]) {
        let Some(first) = globals.first() else { return };
        let list = first.get_type().const_array(globals);
        let used = self.module.add_global(list.get_type(), None, "llvm.used");
        used.set_linkage(Linkage::Appending);
        used.set_section(Some("llvm.metadata"));
        used.set_initializer(&list);
    }

    fn piece_type(&self, piece: &Piece) -> BasicTypeEnum<'ctx> {
        match *piece {
            Piece::Bytes(bytes) => self.context.i8_type().array_type(bytes.len() as u32).into(),
            Piece::Zeros(count) => self.context.i8_type().array_type(count).into(),
            Piece::Pointer(_) => self.scalar_type(Scalar::Pointer),
        }
    }

    fn piece_value(&self, piece: &Piece) -> BasicValueEnum<'ctx> {
        match piece {
            Piece::Bytes(bytes) => self.context.const_string(bytes, false).into(),
            Piece::Zeros(_) => self.piece_type(piece).const_zero(),
            Piece::Pointer(pointer) => {
                let addend = self.context.i64_type().const_int(pointer.addend.into(), false);
                // SAFETY: a single index suits any element type.
                unsafe { self.symbol(&pointer.target).const_gep(self.context.i8_type(), &[addend]) }.into()
            }
        }
    }
}

fn pieces(data: &Data, pointer_bytes: u32) -> Result<Vec<Piece<'_>>> {
    let size = u32::try_from(larva_objects::data_bytes(data)).map_err(|_| "it takes 4 GiB or more")?;
    let plain = |start: u32, end: u32| {
        let given = |offset: u32| data.bytes.len().min(offset as usize);
        let bytes = &data.bytes[given(start)..given(end)];
        let zeros = end - start - bytes.len() as u32;
        (!bytes.is_empty()).then_some(Piece::Bytes(bytes)).into_iter().chain((zeros > 0).then_some(Piece::Zeros(zeros)))
    };
    let mut pieces = Vec::new();
    let mut done = 0;
    for pointer in &data.pointers {
        pieces.extend(plain(done, pointer.offset).chain([Piece::Pointer(pointer)]));
        done = pointer.offset + pointer_bytes;
    }
    pieces.extend(plain(done, size));
    Ok(pieces)
}
