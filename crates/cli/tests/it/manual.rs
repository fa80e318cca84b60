//! The README, the pages of `docs/` and the examples do what they say.
//!
//! Each page is gone through from top to bottom, in a folder that holds `examples/`. A fenced block is tried by its mark:
//!
//! | mark | what must hold |
//! | --- | --- |
//! | `situa` | it is a whole model, has no warnings, and runs |
//! | `situa title=NAME` | the same, and it is saved under that name |
//! | `situa more` | the same, once it is added to the last whole model |
//! | all three | it is as `situa fmt` leaves it |
//! | any other with `title=NAME` | it is saved under that name |
//! | `sh` | each line that starts with `situa ` exits with 0, or with N if it ends in `# exit N` |
//! | `text output` | the last `sh` block printed each of its lines |

use crate::harness::{Answer, Folder, repository};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

struct Block {
    line: usize,
    mark: String,
    text: String,
}

#[derive(Default)]
struct Page {
    blocks: Vec<Block>,
    links: Vec<String>,
    anchors: BTreeSet<String>,
}

impl Page {
    fn new(text: &str) -> Page {
        let (mut page, mut inner) = (Page::default(), String::new());
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { .. }) => inner.clear(),
                Event::Text(part) | Event::Code(part) => inner += &part,
                Event::End(TagEnd::Heading(_)) => {
                    let kept = inner.chars().filter(|&it| it.is_alphanumeric() || " -_".contains(it));
                    page.anchors.insert(kept.collect::<String>().to_lowercase().replace(' ', "-"));
                }
                Event::Start(Tag::CodeBlock(kind)) => {
                    let mark = if let CodeBlockKind::Fenced(mark) = kind { mark.to_string() } else { String::new() };
                    page.blocks.push(Block {
                        line: text[..range.start].lines().count() + 1,
                        mark,
                        text: String::new(),
                    });
                    inner.clear();
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.last_mut().unwrap().text = inner.clone(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string())
                }
                _ => {}
            }
        }
        page
    }

    fn read(path: &Path) -> Page {
        Page::new(&fs::read_to_string(path).unwrap())
    }

    /// What is wrong with its blocks, each fault with its line.
    fn faults(&self) -> Vec<String> {
        let (folder, mut printed) = (Folder::with(&[]), String::new());
        for file in files(&repository("examples")) {
            folder.write(file.strip_prefix(repository("")).unwrap().to_str().unwrap(), fs::read(&file).unwrap());
        }
        let fault = |block: &Block| Some(format!("{}: {}", block.line, block.attempt(&folder, &mut printed).err()?));
        self.blocks.iter().filter_map(fault).collect()
    }
}

impl Block {
    fn attempt(&self, folder: &Folder, printed: &mut String) -> Result<(), String> {
        let words: Vec<_> = self.mark.split_whitespace().collect();
        let title = words.iter().find_map(|word| word.strip_prefix("title="));
        title.inspect(|name| folder.write(name, &self.text));
        if words.first() == Some(&"situa")
            && let Some(styled) = situa::shell::ide::formatted(&self.text).ok().filter(|styled| *styled != self.text)
        {
            return Err(format!("`situa fmt` makes this of it:\n{styled}"));
        }
        match words[..] {
            [] => Err("it has no mark, so nothing tries it".into()),
            ["situa", "more"] => {
                folder.write("more.situa", folder.read("last.situa") + &self.text);
                try_model(folder, "more.situa", "")
            }
            ["situa", ..] => {
                let name = title.unwrap_or("untitled.situa");
                folder.write(name, &self.text);
                folder.write("last.situa", &self.text);
                try_model(folder, name, "")
            }
            ["sh", ..] => {
                printed.clear();
                for line in self.text.replace("\\\n", "").lines().filter(|line| line.starts_with("situa ")) {
                    let code = line.rsplit_once("# exit ").map_or(0, |(_, code)| code.parse().unwrap());
                    *printed += &exited(in_shell(folder, line), code, line)?.stdout;
                }
                Ok(())
            }
            ["text", "output"] => {
                let is_printed =
                    |line: &&str| printed.lines().any(|it| it.split_whitespace().eq(line.split_whitespace()));
                let lacking = self.text.lines().filter(|line| !line.is_empty()).find(|line| !is_printed(line));
                lacking.map_or(Ok(()), |line| Err(format!("{line:?} is not in:\n{printed}")))
            }
            _ => Ok(()),
        }
    }
}

fn in_shell(folder: &Folder, line: &str) -> Answer {
    let own = Path::new(env!("CARGO_BIN_EXE_situa")).parent().unwrap().to_owned();
    let path = env::join_paths([own].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", line]).env("PATH", path).current_dir(folder.path()).stdin(Stdio::null()).output().unwrap().into()
}

fn exited(answer: Answer, code: i32, line: &str) -> Result<Answer, String> {
    if answer.code == code {
        Ok(answer)
    } else {
        Err(format!("`{line}` exits with {}\n{}", answer.code, answer.stderr))
    }
}

fn try_model(folder: &Folder, name: &str, flags: &str) -> Result<(), String> {
    let checked = exited(folder.situa(&format!("check {name}")), 0, "check")?;
    if !checked.stderr.is_empty() {
        return Err(checked.stderr);
    }
    exited(folder.situa(&format!("run {name} {flags}")), 0, "run").map(drop)
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn pages() -> Vec<PathBuf> {
    let docs = files(&repository("docs")).into_iter().filter(|path| path.extension().is_some_and(|it| it == "md"));
    docs.chain([repository("README.md")]).collect()
}

/// Fails with all the faults of all the files.
fn assert_sound(paths: &[PathBuf], faults: impl Fn(&Path) -> Vec<String> + Sync) {
    let named = |path: &Path| -> Vec<_> {
        faults(path).iter().map(|fault| format!("{}:{fault}", path.file_name().unwrap().display())).collect()
    };
    let all: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = paths.iter().map(|path| scope.spawn(|| named(path))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert!(!paths.is_empty() && all.is_empty(), "{}", all.join("\n"));
}

#[test]
fn the_models_and_commands_of_every_page_work() {
    assert_sound(&pages(), |path| Page::read(path).faults());
}

#[test]
fn a_page_that_is_wrong_fails() {
    let model = "```situa title=m.situa\nmeasure two = 2\n```\n";
    let passes = |rest: &str| Page::new(&format!("{model}```{rest}\n```\n")).faults().is_empty();
    assert!(passes("sh\nsitua run m.situa > out.txt\nsitua run none.situa # exit 2"));
    assert!(passes("sh\nsitua run m.situa\n```\n```text output\ntwo 2"));
    assert!(!passes("sh\nsitua run m.situa\n```\n```text output\ntwo 3"));
    for wrong in
        ["sh\nsitua run none.situa", "situa\nparam unused = 1", "situa\ninvariant false", "situa more\nmeasure two = 3"]
    {
        assert!(!passes(wrong), "{wrong}");
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    assert_sound(&pages(), |path| {
        let is_broken = |link: &String| {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.to_owned() } else { path.with_file_name(file) };
            !target.exists() || !anchor.is_empty() && !Page::read(&target).anchors.contains(anchor)
        };
        Page::read(path).links.into_iter().filter(|link| !link.contains("://")).filter(is_broken).collect()
    });
}

#[test]
fn every_example_is_written_and_listed_and_does_what_its_heading_says() {
    let examples: Vec<_> = fs::read_dir(repository("examples")).unwrap().map(|entry| entry.unwrap().path()).collect();
    let links = Page::read(&repository("docs/examples.md")).links;
    assert_sound(&examples, |path| {
        let (name, folder) = (path.file_stem().unwrap().to_str().unwrap(), Folder::with(&[]));
        let model = if path.is_dir() { format!("{name}/{name}.situa") } else { format!("{name}.situa") };
        assert!(links.contains(&format!("../examples/{model}")), "docs/examples.md lacks {name}");
        folder.situa("example").prints(name);
        folder.situa(&format!("example {name}")).exits(0).prints(&format!("situa run {model}"));
        let mut faults = Vec::from_iter(try_model(&folder, &model, "-n 2").err());
        for line in folder.read(&model).lines().filter_map(|line| line.strip_prefix("#   situa ")) {
            let few = if line.starts_with("verify") { "" } else { " -n 2" };
            let answer = folder.situa(&(line.replace(&format!("{name}.situa"), &model) + few));
            faults.extend(
                exited(answer, 0, line).map_or_else(Some, |it| it.stderr.contains("warning").then_some(it.stderr)),
            );
        }
        faults
    });
}
