//! The languages that the reader knows, and the words of each one other than English.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    English,
    German,
    French,
    Spanish,
    Italian,
    Portuguese,
    Dutch,
}

pub(crate) struct Vocabulary {
    /// Each month's spellings, the full one first, with a comma between months.
    pub months: &'static str,
    /// `word=spelling spelling`: the English word, and those that mean the same.
    pub synonyms: &'static str,
    /// Two to nine.
    pub digits: &'static str,
    /// Words for "a", which are also the word for one.
    pub articles: &'static str,
    /// How a number word may begin. Other words are not given to the parser.
    pub stems: &'static str,
    /// Words that are not names, even with a capital at the start of a sentence.
    pub common: &'static str,
}

static GERMAN: Vocabulary = Vocabulary {
    months: "januar jänner,februar,märz maerz mär mrz,april,mai,juni,juli,august,september,oktober okt,november,dezember dez",
    synonyms: "k=tsd tausend,million=millionen,mn=mio mill,billion=milliarde milliarden,bn=mrd,trillion=billion billionen,\
        dozen=dutzend,half=halb halbe halben halbes halber,thirds=drittel,quarters=viertel,point=komma,to=bis,and=und,\
        between=zwischen,on=am vom zum ab,percent=prozent,pp=prozentpunkt prozentpunkte prozentpunkten,chf=franken,\
        rupee=rupie rupien,pound=pfund,krone=kronen,day=tag tage tagen werktage werktagen arbeitstage arbeitstagen kalendertage kalendertagen,\
        week=woche wochen,month=monat monate monaten,\
        year=jahr jahre jahren,hour=stunde stunden std,minute=minuten,sec=sekunde sekunden,kg=kilogramm,g=gramm,ton=tonnen,\
        order=bestellung auftrag rechnung flug nr",
    digits: "zwei drei vier fünf sechs sieben acht neun",
    articles: "ein eine einen einem einer eines",
    stems: "nul ein zwe zwo zwö zwa dre vie fün fue sec sie ach neu zeh elf hun tau ers dri",
    common: "der die das den dem des ein eine sie ihr ihre ihren ihrem ihrer ihnen herr frau",
};

static FRENCH: Vocabulary = Vocabulary {
    months: "janvier janv,février fevrier févr fév,mars,avril avr,mai,juin,juillet juil,août aout,septembre,octobre,novembre,décembre decembre déc",
    synonyms: "k=mille,million=millions,billion=milliard milliards,bn=md mds mrd,trillion=billion billions,dozen=douzaine douzaines,\
        half=demi demie,point=virgule,to=à au,and=et,between=entre,of=de d,on=le du,minus=moins,per=pour,percent=pourcent,\
        ¢=centime centimes,day=jour jours,week=semaine semaines,month=mois,year=ans année années,hour=heure heures,\
        sec=secondes,g=gramme grammes,meter=mètre mètres,km=kilomètre kilomètres,order=commande facture",
    digits: "deux trois quatre cinq six sept huit neuf",
    articles: "un une",
    stems: "zér zer un deu tro qua cin six sep hui neu dix onz dou tre qui sei vin soi non cen mil pre",
    common: "le la les l un une des du de en à au chez pour avec dans sur selon votre vos notre nous vous il elle bonjour merci",
};

static SPANISH: Vocabulary = Vocabulary {
    months: "enero ene,febrero,marzo,abril abr,mayo,junio,julio,agosto ago,septiembre setiembre,octubre,noviembre,diciembre dic",
    synonyms: "k=mil,million=millón millones,trillion=billón billones,dozen=docena docenas,half=medio media,point=coma,\
        to=a al hasta,and=y,between=entre,of=de del,on=el,minus=menos,per=por,cent=ciento,$=dólar dólares,\
        ¢=céntimo céntimos centavo centavos,day=día días,week=semana semanas,month=mes meses,year=año años,hour=hora horas,\
        minute=minuto minutos,sec=segundos,g=gramo gramos,meter=metro metros,km=kilómetro kilómetros,l=litro litros,order=pedido factura vuelo",
    digits: "dos tres cuatro cinco seis siete ocho nueve",
    articles: "un una",
    stems: "cer un dos tre cua cin sei sie och nue die onc doc cat qui vei ses set nov cie mil pri",
    common: "el la los las un una de del en a al con para por según su sus hola gracias",
};

static ITALIAN: Vocabulary = Vocabulary {
    months: "gennaio gen,febbraio,marzo,aprile,maggio mag,giugno giu,luglio lug,agosto ago,settembre set,ottobre ott,novembre,dicembre dic",
    synonyms: "k=mila,million=milione milioni,billion=miliardo miliardi,bn=mld,dozen=dozzina dozzine,half=mezzo mezza,point=virgola,\
        to=a al,and=e,between=tra fra,of=di,on=il dal,minus=meno,cent=cento,percent=percento,$=dollaro dollari,¢=centesimo centesimi,\
        day=giorno giorni,week=settimana settimane,month=mese mesi,year=anno anni,hour=ore,minute=minuto minuti,sec=secondi,\
        g=grammi,meter=metro metri,l=litro litri,order=ordine fattura volo",
    digits: "due tre quattro cinque sei sette otto nove",
    articles: "un uno una",
    stems: "zer un due tre qua cin sei set ott nov die dod qui sed dic ven ses cen mil pri",
    common: "il lo la i gli le l un una di da in con per su secondo ciao grazie",
};

static PORTUGUESE: Vocabulary = Vocabulary {
    months: "janeiro,fevereiro fev,março,abril abr,maio mai,junho,julho,agosto ago,setembro set,outubro out,novembro,dezembro dez",
    synonyms: "k=mil,million=milhão milhões,billion=bilhão bilhões,trillion=trilhão trilhões bilião biliões,dozen=dúzia dúzias,\
        half=meio meia,point=vírgula,to=a até,and=e,between=entre,of=de,on=em dia,minus=menos,per=por,cent=cento,$=dólar dólares,\
        brl=real,¢=centavo centavos cêntimo cêntimos,day=dias,week=semana semanas,month=mês meses,year=ano anos,hour=hora horas,\
        minute=minuto minutos,sec=segundos,g=grama gramas,meter=metro metros,l=litro litros,order=pedido fatura voo",
    digits: "dois três quatro cinco seis sete oito nove",
    articles: "um uma",
    stems: "zer um doi dua trê tre qua cin sei set oit nov dez onz doz cat qui vin tri ses cem cen duz mil pri",
    common: "o a os as um uma de do da em no na com para por segundo seu sua olá obrigado",
};

static DUTCH: Vocabulary = Vocabulary {
    months: "januari,februari,maart mrt,april,mei,juni,juli,augustus,september,oktober okt,november,december",
    synonyms: "k=duizend,million=miljoen,billion=miljard,bn=mld,trillion=biljoen,dozen=dozijn,half=halve,point=komma,to=tot,and=en,\
        between=tussen,on=op,percent=procent,pp=procentpunt,day=dag dagen,week=weken,month=maand maanden,year=jaar,hour=uur,\
        minute=minuut minuten,sec=seconden,order=bestelling factuur vlucht",
    digits: "twee drie vier vijf zes zeven acht negen",
    articles: "een",
    stems: "nul een één twe dri vie vij zes zev ach neg tie elf twa der vee twi tac hon dui eer",
    common: "de het een in op bij met voor van volgens uw je we wij hallo bedankt",
};

impl Language {
    pub const ALL: [Self; 7] = [
        Self::English,
        Self::German,
        Self::French,
        Self::Spanish,
        Self::Italian,
        Self::Portuguese,
        Self::Dutch,
    ];

    /// What it adds to the English lexicon.
    pub fn vocabulary(self) -> Option<&'static Vocabulary> {
        match self {
            Self::English => None,
            Self::German => Some(&GERMAN),
            Self::French => Some(&FRENCH),
            Self::Spanish => Some(&SPANISH),
            Self::Italian => Some(&ITALIAN),
            Self::Portuguese => Some(&PORTUGUESE),
            Self::Dutch => Some(&DUTCH),
        }
    }

    /// The months' full names.
    pub fn months(self) -> Vec<&'static str> {
        self.vocabulary().map_or(MONTHS.to_vec(), |words| {
            words
                .months
                .split(',')
                .filter_map(|all| all.split(' ').next())
                .collect()
        })
    }
}

pub(crate) const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
