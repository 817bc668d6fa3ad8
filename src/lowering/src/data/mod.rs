//! The data of the image: descriptors, text constants and globals. A function names what it needs, by symbols that
//! depend on nothing else, and each item is made once afterwards.

mod descriptors;

use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;
use larva_abi::WORD;
use larva_abi::object::HEADER_BYTES;
use larva_ir::{Constant, GlobalId, Linkage as Declared, Primitive, Type};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::instances::Instances;
use crate::low::{Data, DataPointer, Linkage, Origin, Section, Symbol};
use crate::shapes::Types;
use crate::{Refusal, Scope};

pub(crate) use descriptors::{interface_hash, method_offset};

#[derive(Clone)]
pub(crate) enum Need {
    Descriptor(Type),
    /// The descriptor of a value in memory of its own that is no box: it has a layout and an identity, and no methods.
    Cell(Type),
    /// Read-only bytes.
    Bytes(Arc<[u8]>),
    /// See [`crate::native_address`].
    NativeAddress,
    /// A constant object. Its symbol is the address of its header.
    Text(Type, Arc<[u8]>),
    Global(GlobalId, Vec<Type>),
    /// What [`larva_abi::functions::THROW`] knows of a function.
    Origin(Origin),
}

impl Need {
    /// `None` if another object defines it. Whatever has an identity that several objects may need is link-once.
    fn linkage_apart(&self, types: &Types<'_>) -> Option<Linkage> {
        let declared = match self {
            Self::Descriptor(ty) if types.is_described_elsewhere(*ty) => return None,
            Self::Descriptor(ty) if types.part.is_some_and(|it| it.exported_classes.contains(ty)) => {
                Some(&Declared::Export)
            }
            Self::Descriptor(ty) => types.linkage(*ty),
            Self::Global(id, arguments) => arguments.is_empty().then(|| &types.module.globals[*id].linkage),
            Self::Cell(_) | Self::Text(..) | Self::NativeAddress => None,
            Self::Bytes(_) | Self::Origin(_) => Some(&Declared::Internal),
        };
        match declared {
            Some(Declared::Import(_)) => None,
            Some(Declared::Export) => Some(Linkage::Export),
            Some(Declared::Internal) => Some(Linkage::Internal),
            Some(Declared::LinkOnce) | None => Some(Linkage::LinkOnce),
        }
    }
}

fn named_bytes(bytes: Vec<u8>) -> (Symbol, Need) {
    (format!("larva.data.{}", &blake3::hash(&bytes).to_hex()[..32]).into(), Need::Bytes(bytes.into()))
}

/// Each static array of a module, by its address, so that a large one is copied and hashed once and not at every use.
#[derive(Default)]
pub(crate) struct StaticArrays(Mutex<FxHashMap<(Primitive, usize), (Symbol, Need)>>);

/// In the order in which they came up.
#[derive(Clone, Default)]
pub struct Needs(IndexMap<Symbol, Need, FxBuildHasher>);

impl Needs {
    fn add(&mut self, symbol: Symbol, need: Need) -> Symbol {
        self.0.entry(symbol.clone()).or_insert(need);
        symbol
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(crate) fn descriptor(&mut self, types: &Types<'_>, ty: Type) -> Result<Symbol, Refusal> {
        let shape = types.shape(ty)?;
        Ok(self.add(types.descriptor_symbol(&shape), Need::Descriptor(ty)))
    }

    pub(crate) fn cell(&mut self, types: &Types<'_>, ty: Type) -> Symbol {
        let name = types.module.linked_type_name(ty).to_string();
        self.add(format!("larva.cell.{}", name.escape_debug()).into(), Need::Cell(ty))
    }

    /// The elements of a static `[T]`, after their number.
    pub(crate) fn array(&mut self, types: &Types<'_>, element: Primitive, bytes: &Arc<[u8]>) -> Symbol {
        let mut known = types.static_arrays.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (symbol, need) = known.entry((element, bytes.as_ptr().addr())).or_insert_with(|| {
            let length = (bytes.len() as u128 / u128::from(element.bytes())).to_le_bytes();
            named_bytes([&length[..if element.is_wide() { 16 } else { 8 }], bytes].concat())
        });
        self.add(symbol.clone(), need.clone())
    }

    pub(crate) fn c_string(&mut self, text: &str) -> Symbol {
        let (symbol, need) = named_bytes([text.as_bytes(), &[0]].concat());
        self.add(symbol, need)
    }

    pub(crate) fn native_address(&mut self, library: &str, function: &str) -> Symbol {
        self.add(crate::native_address::symbol(library, function), Need::NativeAddress)
    }

    pub(crate) fn text(&mut self, types: &Types<'_>, class: Type, bytes: &Arc<[u8]>) -> Result<Symbol, Refusal> {
        let descriptor = self.descriptor(types, class)?;
        let hash = blake3::Hasher::new().update(descriptor.as_bytes()).update(&[0]).update(bytes).finalize();
        Ok(self.add(format!("larva.text.{}", &hash.to_hex()[..32]).into(), Need::Text(class, bytes.clone())))
    }

    pub(crate) fn global(&mut self, types: &Types<'_>, id: GlobalId, arguments: &[Type]) -> Symbol {
        let name = types.module.linked_instance_name(&types.module.globals[id].name, arguments);
        self.add(format!("larva.global.{}", name.escape_debug()).into(), Need::Global(id, arguments.to_vec()))
    }

    pub(crate) fn origin(&mut self, function: &Symbol, origin: &Origin) -> Symbol {
        self.add(format!("larva.origin.{function}").into(), Need::Origin(origin.clone()))
    }

    /// Makes every item that does not exist yet, and those that they need in turn.
    pub(crate) fn fulfil(
        mut self,
        types: &Types<'_>,
        instances: &Instances,
        scope: Scope,
        exists: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Data>, Refusal> {
        if scope == Scope::Apart {
            self.add_exports(types)?;
        }
        let (mut items, mut global_roots) = (Vec::new(), Blob::default());
        let mut numbers = 0..;
        while let Some((symbol, need)) = numbers.next().and_then(|number| self.0.get_index(number)) {
            let (symbol, need) = (symbol.clone(), need.clone());
            let is_shared = scope == Scope::Apart || matches!(need, Need::NativeAddress);
            let linkage = if is_shared { need.linkage_apart(types) } else { Some(Linkage::Internal) };
            let Some(linkage) = linkage.filter(|_| !exists(&symbol)) else { continue };
            let item = match need {
                Need::Descriptor(ty) => descriptors::describe(types, instances, &mut self, scope, ty)?,
                Need::Cell(ty) => descriptors::describe_cell(types, instances, &mut self, ty)?,
                Need::Bytes(bytes) => {
                    Blob { bytes: bytes.to_vec(), pointers: Vec::new() }.finish(symbol, Section::ReadOnly, WORD)
                }
                Need::NativeAddress => {
                    Data { size: WORD.into(), ..Blob::default().finish(symbol, Section::Writable, WORD) }
                }
                Need::Text(class, bytes) => {
                    let mut blob = Blob::default();
                    blob.push_pointer(self.descriptor(types, class)?, 0);
                    blob.bytes.extend((bytes.len() as u64).to_le_bytes().iter().chain(&*bytes));
                    blob.finish(symbol, Section::ReadOnly, WORD)
                }
                Need::Global(id, arguments) => self.global_data(types, symbol, id, &arguments, &mut global_roots)?,
                Need::Origin(Origin { name, file, line }) => {
                    let bytes = [&line.to_le_bytes(), name.as_bytes(), &[0], file.as_bytes(), &[0]].concat();
                    Blob { bytes, pointers: Vec::new() }.finish(symbol, Section::ReadOnly, 4)
                }
            };
            items.push(Data { linkage, ..item });
        }
        if !global_roots.bytes.is_empty() {
            items.push(global_roots.finish("larva.roots".into(), Section::GlobalRoots, WORD));
        }
        Ok(items)
    }

    fn add_exports(&mut self, types: &Types<'_>) -> Result<(), Refusal> {
        for (id, global) in types.module.globals.iter() {
            if global.linkage == Declared::Export && global.generics.is_empty() {
                self.global(types, id, &[]);
            }
        }
        types.exported_descriptors().try_for_each(|ty| self.descriptor(types, ty).map(drop))
    }

    fn global_data(
        &mut self,
        types: &Types<'_>,
        symbol: Symbol,
        id: GlobalId,
        arguments: &[Type],
        roots: &mut Blob,
    ) -> Result<Data, Refusal> {
        let global = &types.module.globals[id];
        if matches!(global.linkage, Declared::Import(_)) {
            let why = "so a module that is compiled apart needs its initial value: define it `linkonce` in each";
            return Err(Refusal(format!("`{}` is generic, {why}", global.name)));
        }
        let ty = global.ty.substitute(arguments);
        let layout = types.layouts.of(ty)?;
        for root in types.pointers(ty)? {
            roots.push_pointer(symbol.clone(), root.tag() as u32);
        }
        let mut blob = Blob::default();
        match &global.initial {
            Some(Constant::Primitive(primitive, bits)) => {
                blob.bytes.extend(&bits.to_le_bytes()[..primitive.bytes() as usize]);
            }
            Some(Constant::Wide(_, bytes)) => blob.bytes.extend(&**bytes),
            Some(Constant::Text(class, bytes)) => blob.push_pointer(self.text(types, *class, bytes)?, HEADER_BYTES),
            Some(Constant::Array(element, bytes)) => blob.push_pointer(self.array(types, *element, bytes), 0),
            Some(Constant::Unit) | None => {}
        }
        if let (Some(_), Some(_), &[_, flag]) = (&global.initial, ty.as_optional(), layout.offsets.as_slice()) {
            blob.bytes.resize(flag as usize, 0);
            blob.bytes.push(1);
        }
        Ok(Data { size: layout.size.max(1).into(), ..blob.finish(symbol, Section::Writable, layout.alignment) })
    }
}

pub(crate) fn entry_info(info: larva_abi::entry::Info) -> Data {
    let blob = Blob { bytes: info.to_bytes().to_vec(), pointers: Vec::new() };
    Data { linkage: Linkage::Export, ..blob.finish(larva_abi::entry::INFO_SYMBOL.into(), Section::ReadOnly, 1) }
}

pub(crate) fn interface(bytes: Vec<u8>) -> Data {
    Blob { bytes, pointers: Vec::new() }.finish("larva.interface".into(), Section::Interface, 1)
}

/// Data under construction.
#[derive(Default)]
struct Blob {
    bytes: Vec<u8>,
    pointers: Vec<DataPointer>,
}

impl Blob {
    fn len(&self) -> u32 {
        self.bytes.len() as u32
    }

    fn push_null(&mut self) {
        self.bytes.extend([0; WORD as usize]);
    }

    fn push_pointer(&mut self, target: Symbol, addend: u32) {
        self.pointers.push(DataPointer { offset: self.len(), target, addend });
        self.push_null();
    }

    fn set(&mut self, offset: u32, bytes: &[u8]) {
        self.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    fn finish(mut self, symbol: Symbol, section: Section, alignment: u32) -> Data {
        self.pointers.sort_by_key(|pointer| pointer.offset);
        let Self { bytes, pointers } = self;
        Data { symbol, linkage: Linkage::Internal, section, alignment, size: bytes.len() as u64, bytes, pointers }
    }
}
