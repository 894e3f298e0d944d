//! A document as LaTeX, whose tables can each be pasted alone and need only `booktabs`.

use crate::blocks::{Block, Document, Table};
use crate::terminal::{column_widths, wrap};
use crate::unseen::inert;

const PREAMBLE: &str = "% Written by Reenact. It needs \\usepackage{booktabs}.\n";
/// How many characters of small type fit on a line of a LaTeX article.
const WIDTH: usize = 92;
/// Longer tables are split, since a LaTeX float cannot break across pages.
const MOST_LINES: usize = 40;
/// The characters besides ASCII and most of Latin-1 that pdfLaTeX prints without a package.
const SETTABLE: &str = "±×°£§·–—‘’“”…€ŒœŠšŽžŁłČčĆćŚśŹźŻżŃńŘřŞşĞğİıŐőŰűĚě";

/// Renders a document as a LaTeX fragment. Each caption holds the title, the table's heading and
/// the paragraph after it, so that a pasted table keeps its caveats.
pub fn document_latex(document: &Document) -> String {
    let (mut parts, mut title, mut heading) = (vec![PREAMBLE.to_owned()], "", "");
    let mut blocks = document.blocks.iter().peekable();
    while let Some(block) = blocks.next() {
        parts.push(match block {
            Block::Title(text) => {
                title = text;
                format!("\\section*{{{}}}\n", escape(text))
            }
            Block::Heading(text) => {
                heading = text;
                if matches!(blocks.peek(), Some(Block::Table(_))) {
                    continue;
                }
                format!("\\subsection*{{{}}}\n", escape(text))
            }
            Block::Paragraph(text) => format!("{}\n", escape(text)),
            Block::List(items) => {
                let items = items
                    .iter()
                    .map(|item| format!("\\item {}\n", escape(item)));
                let items: String = items.collect();
                format!("\\begin{{itemize}}\n{items}\\end{{itemize}}\n")
            }
            Block::Table(table) => {
                let mut caption = match (title, heading) {
                    (only, "") | ("", only) => format!("{only}."),
                    _ => format!("{title}: {heading}."),
                };
                if let Some(Block::Paragraph(text)) =
                    blocks.next_if(|next| matches!(next, Block::Paragraph(_)))
                {
                    caption = format!("{caption} {text}");
                }
                floats(table, &escape(&caption))
            }
        });
    }
    parts.join("\n")
}

fn floats(table: &Table, caption: &str) -> String {
    let (headings, rows) = table.inert_cells();
    let widths = column_widths(table, &headings, &rows, WIDTH);
    let size = match widths.iter().map(|width| width + 2).sum::<usize>() {
        0..=72 => "small",
        73..=82 => "footnotesize",
        _ => "scriptsize",
    };
    let sides: String = table
        .columns
        .iter()
        .map(|column| side(column.figures))
        .collect();
    let (head, _) = row(table, &headings, &widths, 'b');

    let mut pages: Vec<(String, usize)> = Vec::new();
    for (text, lines) in rows.iter().map(|cells| row(table, cells, &widths, 't')) {
        match pages.last_mut() {
            Some(page) if page.1 + lines <= MOST_LINES => {
                page.0 += &text;
                page.1 += lines;
            }
            _ => pages.push((text, lines)),
        }
    }
    let floats = pages.iter().enumerate().map(|(at, (body, _))| {
        let continued = if at == 0 { "" } else { " (Continued.)" };
        format!(
            "\\begin{{table}}[!htbp]\n\\centering\n\\caption{{{caption}{continued}}}\n\\smallskip\n\
             \\{size}\\setlength{{\\tabcolsep}}{{4pt}}\n\\begin{{tabular}}{{@{{}}{sides}@{{}}}}\n\
             \\toprule\n{head}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}\n\\end{{table}}\n"
        )
    });
    floats.collect::<Vec<String>>().join("\n")
}

fn side(figures: bool) -> char {
    if figures { 'r' } else { 'l' }
}

/// A row, and the lines that its tallest cell takes.
fn row(table: &Table, cells: &[String], widths: &[usize], anchor: char) -> (String, usize) {
    let (mut written, mut height) = (Vec::new(), 1);
    for ((cell, &width), column) in cells.iter().zip(widths).zip(&table.columns) {
        let write = if column.figures { figure } else { escape };
        let lines: Vec<String> = wrap(cell, width).iter().map(|line| write(line)).collect();
        height = height.max(lines.len());
        written.push(match &lines[..] {
            [line] => line.clone(),
            _ => format!(
                "\\begin{{tabular}}[{anchor}]{{@{{}}{}@{{}}}}{}\\end{{tabular}}",
                side(column.figures),
                lines.join("\\\\")
            ),
        });
    }
    (format!("{} \\\\\n", written.join(" & ")), height)
}

/// Escapes a figure. A lone dash, which means unknown, becomes an en dash.
fn figure(text: &str) -> String {
    match text {
        "-" => "--".to_owned(),
        _ => escape(text),
    }
}

fn escape(text: &str) -> String {
    let chars: Vec<char> = inert(text).trim().chars().collect();
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let next = chars.get(at + 1).copied().unwrap_or(' ');
        let opens_word = at == 0 || " [(".contains(chars[at - 1]);
        escaped += &match c {
            '{' | '}' | '$' | '&' | '#' | '_' | '%' => format!("\\{c}"),
            '\\' => "\\textbackslash{}".into(),
            '^' => "\\textasciicircum{}".into(),
            '~' => "\\textasciitilde{}".into(),
            '<' => "\\textless{}".into(),
            '>' => "\\textgreater{}".into(),
            '|' => "\\textbar{}".into(),
            '`' => "\\textasciigrave{}".into(),
            '"' => "\\texttt{\\char34}".into(),
            // After `\\`, `\item` or a rule, these would be read as arguments.
            '[' | '*' if at == 0 => format!("{{{c}}}"),
            '-' if opens_word && next.is_ascii_digit() => "$-$".into(),
            // Two of these would be joined into another character.
            '-' | '\'' | ',' if next == c => format!("{c}{{}}"),
            _ if is_settable(c) => c.to_string(),
            // pdfLaTeX stops at a character that it has no font for; XeTeX and LuaTeX do not.
            _ => format!(
                "\\ifdefined\\Umathchar{{{c}}}\\else{{[U+{:04X}]}}\\fi{{}}",
                u32::from(c)
            ),
        };
    }
    escaped
}

fn is_settable(c: char) -> bool {
    c.is_ascii() || (('À'..='ÿ').contains(&c) && !"ÐðÞþ".contains(c)) || SETTABLE.contains(c)
}
