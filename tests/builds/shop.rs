//! A program of several files that use one another in every way, and the edits that can be made to it.

use crate::support::Folder;

pub const FILES: usize = 5;

/// What can be said differently in one file. Any value of any field gives a correct program.
#[derive(Clone, Default)]
pub struct Department {
    pub body: usize,
    pub comment_lines: usize,
    pub fields: usize,
    /// One of the earlier files' classes, or none.
    pub base: usize,
    pub constant: usize,
    pub throws: bool,
    pub allocates: bool,
    pub generic_body: usize,
    pub initializer: usize,
    pub has_wide_parameter: bool,
    pub overrides: bool,
    pub cases: usize,
    pub library_use: usize,
    pub default_body: usize,
}

#[derive(Clone, Default)]
pub struct Shop(pub [Department; FILES]);

impl Shop {
    /// Makes one random edit, and says what it was.
    pub fn edit(&mut self, random: &mut fastrand::Rng) -> String {
        let (file, number) = (random.usize(..FILES), random.usize(..1000));
        let it = &mut self.0[file];
        let (what, ()) = match random.usize(..14) {
            0 => ("body", it.body = number),
            1 => ("comment", it.comment_lines = number % 7),
            2 => ("fields", it.fields = number % 5),
            3 => ("base", it.base = number),
            4 => ("constant", it.constant = number),
            5 => ("throwing", it.throws ^= true),
            6 => ("allocating", it.allocates ^= true),
            7 => ("generic body", it.generic_body = number),
            8 => ("initializer", it.initializer = number),
            9 => ("signature", it.has_wide_parameter ^= true),
            10 => ("override", it.overrides ^= true),
            11 => ("enum", it.cases = number % 4),
            12 => ("library", it.library_use = number),
            _ => ("default body", it.default_body = number),
        };
        format!("{what} of d{file}.ant")
    }

    /// Gives the names of the files.
    pub fn write(&self, folder: &Folder) -> String {
        self.0.iter().enumerate().for_each(|(n, it)| folder.write(format!("d{n}.ant"), it.source(n)));
        let calls: String = (0..FILES).map(|n| format!("Console.WriteLine(Report{n}());\n")).collect();
        folder.write(
            "main.ant",
            format!("import System;\nMain()\n{{\n{calls}}}\nOther() {{ Console.WriteLine(Report1()); }}"),
        );
        (0..FILES).map(|n| format!("d{n}.ant ")).collect::<String>() + "main.ant"
    }
}

impl Department {
    fn source(&self, n: usize) -> String {
        let Self { body, constant, generic_body, default_body, .. } = *self;
        let (next, when) = ((n + 1) % FILES, |is_so, text| if is_so { text } else { "" });
        let comment = "// A note.\n".repeat(self.comment_lines);
        let field = |k| format!("public {} f{n}x{k};", ["i8", "str?", "f64", "any?"][k]);
        let fields: String = (0..self.fields).map(field).collect();
        let base = (self.base % (n + 1)).checked_sub(1).map(|base| format!("Item{base}"));
        let weight = match (&base, self.overrides) {
            (None, _) => format!("public virtual Weight() : i64 => {n};"),
            (Some(_), true) => format!("public override Weight() : i64 => base.Weight() + {n};"),
            (Some(_), false) => String::new(),
        };
        let base = base.map_or(String::new(), |base| base + ", ");
        let cases: String = (0..self.cases).map(|k| format!("Extra{k}, ")).collect();
        let initializer = match self.initializer % 4 {
            0 => self.initializer.to_string(),
            1 => format!("Announce{n}({})", self.initializer),
            2 => format!("Announce{n}(Totals{next}.Start)"),
            _ => format!("Limit{next} * 2"),
        };
        let library = [
            "0".into(),
            format!("new List<Item{next}>().Count"),
            "new Dictionary<str, i32>().Count".into(),
            "\"a,b\".Split(',').Count".into(),
            "new List<f64>().Count".into(),
        ];
        let (library, parameter) =
            (&library[self.library_use % 5], ["i32", "i64"][usize::from(self.has_wide_parameter)]);
        let throwing = when(self.throws, "if (k > 2) throw new Exception(\"too many\");");
        let allocating = when(self.allocates, "k += $\"{k}!\".Length;");
        format!(
            "{comment}import System;
            const i64 Limit{n} = {constant};
            enum Stage{n} {{ {cases}Last }}
            value Pair{n} {{ {fields} public i64 Sum; }}
            interface Priced{n} {{ Price{n}() : i64 => {default_body}; }}
            class Item{n} : {base}Priced{n}
            {{
                {fields}
                public Item{next}? Next{n};
                public Pair{next} Pair{n}x;
                {weight}
            }}
            static class Totals{n} {{ public i64 Start = {initializer}; }}
            Announce{n}(i64 k) : i64 {{ Console.WriteLine(\"start {n}\"); return k + 1; }}
            Pick{n}<T>(T first, T second, i64 k) : T => (k + {generic_body}) % 2 == 0 ? first : second;
            Count{n}({parameter} k) : i64
            {{
                {throwing}
                {allocating}
                return k * {body} + {library};
            }}
            Report{n}() : str
            {{
                Item{n} own = new Item{n}();
                own.Next{n} = Pick{next}(new Item{next}(), new Item{next}(), 1);
                own.Pair{n}x.Sum = Pick{next}(Limit{next}, Totals{next}.Start, 3);
                Priced{next} priced = new Item{next}();
                i64 count = -1;
                try {{ count = Count{next}(3); }} catch (Exception e) {{ count = e.Message.Length; }}
                any some = own;
                return $\"{{own.Weight()}} {{own.Pair{n}x.Sum}} {{priced.Price{next}()}} {{count}} \"
                    + $\"{{(i32)Stage{next}.Last}} {{Stage{next}.Last}} {{some is Item0}}\";
            }}"
        )
    }
}
