-- nodes citus
CREATE TABLE owners (id int PRIMARY KEY, name text);
CREATE TABLE rates (id int PRIMARY KEY, rate int);
CREATE TABLE sales (owner int, id int, PRIMARY KEY (owner, id));
SELECT create_distributed_table('owners', 'id'), create_distributed_table('sales', 'owner'), create_reference_table('rates');
INSERT INTO owners SELECT i, '0' FROM generate_series(1, 8) i;
INSERT INTO rates VALUES (1, 0);
CREATE STREAM priced AS (SELECT owner, s.id, name, rate FROM STREAMING sales s JOIN owners o ON o.id = owner CROSS JOIN rates);
-- All of this comes in one cut.
-- stop
DO $$ BEGIN
  FOR round IN 1..10 LOOP
    UPDATE rates SET rate = round;
    COMMIT;
    FOR one IN 1..8 LOOP
      UPDATE owners SET name = round WHERE id = one;
      COMMIT;
      INSERT INTO sales VALUES (one, round);
      COMMIT;
    END LOOP;
  END LOOP;
END $$;
-- start
-- check priced = SELECT owner, id, id::text, id FROM sales
-- restart
DELETE FROM sales WHERE id = 3;
-- check priced = SELECT owner, id, id::text, id FROM sales
