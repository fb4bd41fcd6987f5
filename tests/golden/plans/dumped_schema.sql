\restrict key
SELECT pg_catalog.set_config('search_path', '', false);
CREATE SCHEMA shop;
CREATE TYPE shop.mood AS ENUM ('sad', 'glad');
CREATE DOMAIN shop.price AS numeric(8,2) CONSTRAINT price_check CHECK ((VALUE > (0)::numeric));
CREATE FUNCTION shop.shout(t text) RETURNS text LANGUAGE sql IMMUTABLE AS $$ SELECT upper(t); $$;
CREATE TABLE shop."Größe" (
    id integer NOT NULL,
    mood shop.mood DEFAULT 'glad'::shop.mood,
    price shop.price,
    place public.geometry(Point,4326),
    name character varying(20) COLLATE pg_catalog."C"
);
ALTER TABLE shop."Größe" OWNER TO postgres;
CREATE SEQUENCE shop.ids AS integer START WITH 1;
ALTER TABLE shop.ids OWNER TO postgres;
ALTER TABLE ONLY shop."Größe" ALTER COLUMN id SET DEFAULT nextval('shop.ids'::regclass);
ALTER TABLE ONLY shop."Größe" ADD CONSTRAINT size_pkey PRIMARY KEY (id);
COPY shop."Größe" (id) FROM stdin;
it's not SQL
\.
create stream glad as (select id, place, price, shop.shout(name) from streaming shop."Größe" where mood = 'glad')
