# Usage: ruby active_record.rb {migrate | test} STRUCTURE_SQL, on the database that libpq's variables name.
require "active_record"

CONFIG = { adapter: "postgresql", database: ENV.fetch("PGDATABASE") }.freeze
ActiveRecord::Base.establish_connection(CONFIG)

class CreateTotals < ActiveRecord::Migration[6.1]
  disable_ddl_transaction!

  def up
    create_table(:visits) do |t|
      t.string :page, limit: 5
      t.integer :seconds
    end
    execute "CALL domino.execute($$
      CREATE STREAM page_totals AS (SELECT page, count(*) AS visits FROM STREAMING visits GROUP BY page) $$)"
    add_index :page_totals, :visits, name: "by_visits"
  end
end

class ReplaceTotals < ActiveRecord::Migration[6.1]
  disable_ddl_transaction!

  def up
    execute "CALL domino.execute($$ CREATE OR REPLACE STREAM page_totals AS (
      SELECT page, count(*) AS visits, max(seconds) AS longest FROM STREAMING visits GROUP BY page) $$)"
  end
end

class WidenVisits < ActiveRecord::Migration[6.1]
  def up
    execute "CALL domino.alter_source('ALTER TABLE visits ALTER page TYPE text, ALTER seconds TYPE bigint')"
  end
end

class Visit < ActiveRecord::Base; end
class PageTotal < ActiveRecord::Base; end

command, structure = ARGV
connection = ActiveRecord::Base.connection
if command == "migrate"
  migrations = [CreateTotals, ReplaceTotals, WidenVisits].each_with_index.map { |one, i| one.new(one.name, i + 1) }
  ActiveRecord::Migrator.new(:up, migrations, connection.schema_migration).migrate
  ActiveRecord::Tasks::DatabaseTasks.structure_dump(ActiveRecord::Base.connection_db_config, structure)
else
  ActiveRecord::Tasks::DatabaseTasks.structure_load(ActiveRecord::Base.connection_db_config, structure)
  inside = nil
  ActiveRecord::Base.transaction do
    2.times { Visit.create!(page: "home", seconds: 1) }
    connection.execute("CALL domino.recompute()")
    inside = PageTotal.sum(:visits)
  end
  connection.truncate_tables(*connection.tables)
  puts "inside: #{inside}, after: #{PageTotal.count}"
end
