macro_rules! work {
    ($salt:expr) => {
        let mut step = 0u32;
        while step < 100_000_000 {
            unsafe { std::arch::asm!("/* {0:e} */", in(reg) step + $salt) };
            step += 1;
        }
    };
}

#[inline(never)]
fn apply(body: impl Fn()) {
    body()
}

fn main() {
    apply(|| { work!(1); });
    apply(|| { work!(2); });
}
