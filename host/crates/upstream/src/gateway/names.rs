//! The sandbox's name server. It asks no other: each granted name gets an address of its own, by which
//! a connection then says where it is meant to go, and any other name is a denial.

use super::{Gateway, PAUSE};
use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};
use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use tokio::net::UdpSocket;
use toolbay_core::model::Denial;
use toolbay_core::text::is_plain_host;
use url::Host;

/// The addresses must look public, as some servers refuse to fetch from any other. No packet for them
/// leaves the sandbox, and this range is not routed on the internet.
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(11, 200, 0, 1);
/// After so many names, the oldest gives up its address.
const MOST_NAMES: usize = 4096;
const SECONDS_TO_LIVE: u32 = 60;

#[derive(Default)]
pub struct Names {
    by_position: Vec<String>,
    positions: HashMap<String, usize>,
    given: usize,
}

impl Names {
    fn address_of(&mut self, name: &str) -> Ipv4Addr {
        let position = self.positions.get(name).copied().unwrap_or_else(|| self.add(name));
        Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + position as u32)
    }

    fn add(&mut self, name: &str) -> usize {
        let position = self.given % MOST_NAMES;
        self.given += 1;
        match self.by_position.get_mut(position) {
            Some(old) => _ = self.positions.remove(&std::mem::replace(old, name.into())),
            None => self.by_position.push(name.into()),
        }
        self.positions.insert(name.into(), position);
        position
    }

    pub fn name_of(&self, address: IpAddr) -> Option<String> {
        let IpAddr::V4(address) = address else { return None };
        self.by_position.get(address.to_bits().checked_sub(FIRST_ADDRESS.to_bits())? as usize).cloned()
    }
}

/// The reply to a query. `look_up` is given each name that a program could connect to.
fn answer(query: &[u8], look_up: impl FnOnce(&str) -> Option<Ipv4Addr>) -> Option<Vec<u8>> {
    let query = Packet::parse(query).ok().filter(|query| !query.has_flags(PacketFlag::RESPONSE))?;
    let question = query.questions.first()?.clone();
    let mut reply = Packet::new_reply(query.id());
    reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
    let name = question.qname.to_string().to_ascii_lowercase();
    let is_host = is_plain_host(&name) && !name.ends_with(".arpa") && matches!(Host::parse(&name), Ok(Host::Domain(_)));
    match is_host.then(|| look_up(&name)).flatten() {
        Some(address) if question.qtype == QTYPE::TYPE(TYPE::A) => {
            let record = RData::A(address.into());
            reply.answers.push(ResourceRecord::new(question.qname.clone(), CLASS::IN, SECONDS_TO_LIVE, record));
        }
        Some(_) => {}
        None => *reply.rcode_mut() = RCODE::NameError,
    }
    reply.questions.push(question);
    reply.build_bytes_vec().ok()
}

impl Gateway {
    pub(super) async fn answer_names(self: Arc<Self>, socket: UdpSocket) {
        let mut query = [0; 512];
        for count in 1_u64.. {
            if let Ok((size, sender)) = socket.recv_from(&mut query).await
                && let Some(reply) = answer(&query[..size], |name| self.look_up(name))
            {
                _ = socket.send_to(&reply, sender).await;
            }
            if count.is_multiple_of(32) {
                tokio::time::sleep(PAUSE).await;
            }
        }
    }

    fn look_up(&self, name: &str) -> Option<Ipv4Addr> {
        if name == "localhost" {
            return Some(Ipv4Addr::LOCALHOST);
        }
        let settings = &self.config.settings;
        let is_in_tcp = settings.tcp.iter().any(|endpoint| endpoint.host == Host::Domain(name));
        if is_in_tcp || settings.net.iter().any(|rule| rule.origin.has_name(name)) {
            return Some(self.names.lock().address_of(name));
        }
        self.egress.denials.add(Denial::Name(name.into()));
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use simple_dns::{Name, Question};

    fn query(name: &str) -> Vec<u8> {
        let mut query = Packet::new_query(7);
        query.questions.push(Question::new(Name::new_unchecked(name), TYPE::A.into(), CLASS::IN.into(), false));
        query.build_bytes_vec().unwrap()
    }

    #[test]
    fn an_address_leads_back_to_its_name_until_the_table_has_gone_round() {
        let mut names = Names::default();
        let first = names.address_of("first.test");
        for number in 1..MOST_NAMES {
            names.address_of(&format!("{number}.test"));
        }
        assert_eq!(names.address_of("first.test"), first);
        assert_eq!(names.name_of(first.into()).unwrap(), "first.test");
        assert_eq!(names.address_of("late.test"), first);
        assert_ne!(names.address_of("first.test"), first);
        assert_eq!(names.positions.len(), MOST_NAMES);
    }

    #[test]
    fn a_damaged_query_never_panics_nor_gives_a_name_that_is_not_plain() {
        let whole = query("API.Example.com");
        let mut asked = String::new();
        answer(&whole, |name| {
            asked = name.into();
            None
        });
        assert_eq!(asked, "api.example.com");
        let mut random = fastrand::Rng::with_seed(53);
        for _ in 0..50_000 {
            let mut damaged = whole[..random.usize(whole.len() - 6..=whole.len())].to_vec();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..damaged.len());
                damaged[at] = random.u8(..);
            }
            answer(&damaged, |name| {
                assert_eq!(toolbay_core::text::visible(name), name);
                Some(FIRST_ADDRESS)
            });
        }
    }
}
