use larva_ir::{Class, Elements, InlineLength, LayoutError, Layouts, StructId, StructKind, Type, TypeKind};

use crate::{add_struct, module};

fn inline_array(element: Type, factor: u64) -> Type {
    Type::new(TypeKind::InlineArray(element, InlineLength { factor, size_of: None }))
}

#[test]
fn fields_stay_in_order_at_their_own_alignment() {
    let mut module = module("m");
    let handle = Type::handle(Type::array(Type::U8));
    let mixed = add_struct(&mut module, "Mixed", StructKind::Value, &[Type::U8, Type::I32, handle, Type::BOOL]);
    let layout = Layouts::new(&module).of(mixed).unwrap();
    assert_eq!((layout.size, layout.alignment, layout.offsets.as_slice()), (24, 8, &[0, 4, 8, 16][..]));
    assert!(layout.has_handles && !layout.has_borrows);
}

#[test]
fn only_an_optional_pointer_needs_no_flag() {
    let module = module("m");
    let layouts = Layouts::new(&module);
    let handle = Type::optional(Type::handle(Type::array(Type::U8)));
    let sizes = [handle, Type::optional(handle), Type::optional(Type::I32)].map(|ty| layouts.of(ty).unwrap().size);
    assert_eq!(sizes, [8, 16, 8]);
}

#[test]
fn trailing_elements_follow_their_length() {
    let mut module = module("m");
    let kind = StructKind::Class(Class { is_final: true, ..Class::default() });
    let text = add_struct(&mut module, "Text", kind, &[Type::I32, Type::array(Type::U8)]);
    let layout = Layouts::new(&module).of(text).unwrap();
    assert_eq!(layout.size, 16);
    assert_eq!(layout.elements, Some(Elements::Counted { ty: Type::U8, stride: 1, length_offset: 8 }));
}

#[test]
fn endless_and_huge_types_are_refused() {
    let mut module = module("m");
    let knot = add_struct(&mut module, "Knot", StructKind::Value, &[Type::structure(StructId(0), &[])]);
    let layouts = Layouts::new(&module);
    assert!(matches!(layouts.of(knot), Err(LayoutError::TooDeep(name)) if name == "Knot"));
    assert!(matches!(layouts.of(inline_array(Type::I64, u64::MAX)), Err(LayoutError::TooLarge(_))));
    assert!(matches!(
        layouts.of(inline_array(inline_array(Type::I64, 1 << 20), 1 << 20)),
        Err(LayoutError::TooLarge(_))
    ));
}
